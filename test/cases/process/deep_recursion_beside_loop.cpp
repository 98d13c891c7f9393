// Sums weights over the subtrees of a tree that is one long path. The recursion needs under half of an 8 MiB stack.
// The marked loop only fills the weights, before the recursion starts.
#include <cstdio>
#include <functional>
#include <vector>

int main(int argc, char**) {
    const int nodes = 24000, kinds = 3 + argc;
    std::vector<std::vector<int>> children(nodes);
    for (int node = 1; node < nodes; ++node) children[node - 1].push_back(node);

    std::vector<double> weight(nodes * kinds), total(nodes * kinds), moment(nodes * kinds);
    [[parallel]] for (int i = 0; i < nodes * kinds; ++i) weight[i] = i % 7; // expect: parallel

    std::function<void(int)> visit = [&](int node) {
        for (int k = 0; k < kinds; ++k) total[node * kinds + k] = weight[node * kinds + k];
        for (int child : children[node]) {
            visit(child);
            for (int k = 0; k < kinds; ++k) {
                total[node * kinds + k] += total[child * kinds + k];
                moment[node * kinds + k] = moment[child * kinds + k] + total[child * kinds + k];
            }
        }
    };
    visit(0);

    for (int k = 0; k < kinds; ++k) std::printf("kind %d: total %.0f moment %.0f\n", k, total[k], moment[k]);
    return 0;
}
