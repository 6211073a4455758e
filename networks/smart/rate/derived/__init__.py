"""The rate form that ``spiking.cells`` derives from SMART's isolated cells."""
