// The most items on which two labellings can agree, over one-to-one matchings of their labels.
//
// The Hungarian method on the sparse table of counts: one Dijkstra search a row, which stops as
// soon as no better path can exist. SciPy's sparse solver is quadratic in the number of labels.
#pragma once

#include "runtime/buffer.hpp"

namespace hyperpart {

// Item i has the labels rows[i] and columns[i], each from 0 to the number of items less one.
// An item in column `ignored` never agrees.
Offset best_overlap(const Context& context, std::span<const Index> rows,
                    std::span<const Index> columns, Index ignored);

}  // namespace hyperpart
