// One backward Euler step of the cable equation, by Gaussian elimination on its tree (Hines 1984).
// The nodes are the compartments, followed by the branch points, which have no membrane.
#pragma once
#include <cstdint>
#include <vector>

namespace spiking {

class CableSolver {
    struct Edge {
        int32_t node, parent;
        double conductance;
    };
    std::vector<Edge> edges;  // in the order of elimination
    int32_t root = 0, compartment_count = 0;

public:
    int version = -1;
    // Each node's equation is membrane*v + sum of conductance*(v - v_neighbour) = current.
    std::vector<double> membrane, current;

    // Compartment k has the axial conductances near[k]/resistivity and far[k]/resistivity to its two ends.
    // Section s holds the compartments from starts[s] to ends[s], and is a child of section parents[s] - 1.
    template <class Real>
    __attribute__((noinline, cold)) void build(int section_count, const int32_t *starts, const int32_t *ends, const int32_t *parents,
                                               const Real *near, const Real *far, double resistivity, int count)
    {
        std::vector<Edge> tree;
        std::vector<int32_t> branch_points(section_count, -1);
        int32_t node_count = compartment_count = count;
        for (int section = 0; section < section_count; section++) {
            for (int32_t k = starts[section] + 1; k < ends[section]; k++)
                tree.push_back({k, k - 1, 1 / (resistivity * (1.0 / far[k - 1] + 1.0 / near[k]))});
            if (!section) continue;
            const int32_t parent = parents[section] - 1, last = ends[parent] - 1;
            if (branch_points[parent] < 0) tree.push_back({branch_points[parent] = node_count++, last, far[last] / resistivity});
            tree.push_back({starts[section], branch_points[parent], near[starts[section]] / resistivity});
        }
        membrane.assign(node_count, 0), current.assign(node_count, 0);

        // Removing leaves in rounds interleaves the branches, so that consecutive divisions are independent.
        std::vector<int32_t> degrees(node_count), edge_sums(node_count), leaves;  // a leaf's sum is its one edge
        for (size_t k = 0; k < tree.size(); k++)
            for (const int32_t node : {tree[k].node, tree[k].parent}) degrees[node]++, edge_sums[node] ^= k;
        for (int32_t node = 0; node < node_count; node++)
            if (degrees[node] == 1) leaves.push_back(node);
        edges.clear();
        for (size_t k = 0; edges.size() < tree.size(); k++) {
            const int32_t node = leaves[k], index = edge_sums[node];
            root = tree[index].node ^ tree[index].parent ^ node;
            edges.push_back({node, root, tree[index].conductance});
            edge_sums[root] ^= index;
            if (--degrees[root] == 1) leaves.push_back(root);
        }
    }

    // Replaces `current` by the new potentials.
    __attribute__((noinline)) void solve()
    {
        double *__restrict g = membrane.data(), *__restrict x = current.data();
        for (size_t k = compartment_count; k < membrane.size(); k++) g[k] = x[k] = 0;
        for (const Edge edge : edges) {
            const double resistance = 1 / (edge.conductance + g[edge.node]), share = edge.conductance * resistance;
            g[edge.parent] += share * g[edge.node], x[edge.parent] += share * x[edge.node];
            g[edge.node] = share, x[edge.node] *= resistance;
        }
        x[root] /= g[root];
        for (size_t k = edges.size(); k--;) x[edges[k].node] += g[edges[k].node] * x[edges[k].parent];
    }
};

}
