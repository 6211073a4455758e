"""``spiking reproduce``"""

from spiking.cli import options
from spiking.io.storage.directory import get_default_directory
from spiking.plots.reports.claims import format_kind_counts, format_pass_count
from spiking.workflows.reproduce import PAGE, reproduce


def command(
    model: str | None = None,
    /,
    *,
    seeds: str | None = None,
    only: str = "*",
    jobs: options.Jobs = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> int:
    """Judge the models' claims over seeds. Exits with 1 if any fails.

    Repeat the command to resume. Commands that share a directory add to one table, and repeat no run.

    Parameters
    ----------
    model
        One model's name. By default, all.
    seeds
        Such as 1-10 or 1,2,5. By default, each claim's own.
    only
        A claim's id, or a pattern such as 'smart.match*'.
    """
    seed_list = None if seeds is None else options.parse_seeds(seeds)
    directory = out or get_default_directory(f"claims-{model or 'all'}")
    results = reproduce(model, out=directory, seeds=seed_list, only=only, jobs=jobs, overwrite=overwrite)
    for result in results:
        print(f"{'pass' if result['passed'] else 'FAIL'}  {result['id']}: {result['statement']}")
        for error in result["errors"][:1]:
            print(f"      {len(result['errors'])} of its runs failed. {error}")
    print(f"\n{format_pass_count(results)} claims pass: {format_kind_counts(results)}.")
    print(f"The table: {(directory / PAGE).absolute()}")
    return int(not all(result["passed"] for result in results))
