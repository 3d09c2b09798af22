// A long table of (node, edge) pairs, gathered by edge.
#pragma once

#include "runtime/buffer.hpp"

namespace hyperpart {

struct GroupedPins {
  Buffer<Index> pins;
  Buffer<Offset> offsets;  // where each of the edges begins, and the last one ends
};

GroupedPins group_pins(const Context& context, std::span<const Index> pins,
                       std::span<const Index> edge_of, Index edges);

}  // namespace hyperpart
