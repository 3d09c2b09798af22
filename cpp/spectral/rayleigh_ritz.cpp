#include "spectral/rayleigh_ritz.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace hyperpart {
namespace {

using Vector = std::vector<double>;
using Matrix = std::vector<Vector>;  // rows

double dot(const Vector& a, const double* b) {
  return std::inner_product(a.begin(), a.end(), b, 0.);
}

void rotate(Vector& x, Vector& y, double cosine, double sine) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double first = x[i];
    x[i] = cosine * first - sine * y[i], y[i] = sine * first + cosine * y[i];
  }
}

// Jacobi's method. Returns a's eigenvalues, descending, and turns the rows of `basis` to match.
Vector diagonalise(const Context& context, Matrix a, Matrix& basis) {
  const Offset n = a.size();
  for (int sweep = 0, turned = 1; sweep < 30 && std::exchange(turned, 0); ++sweep) {
    for (Offset p = 0; p < n; ++p) {
      context.check();
      for (Offset q = p + 1; q < n; ++q) {
        const double off = a[p][q], first = a[p][p], second = a[q][q];
        if (!(off * off > 1e-14 * std::abs(first * second) + 1e-200)) continue;
        const double half = (second - first) / 2;
        const double tangent =
            off / (half + std::copysign(std::sqrt(half * half + off * off), half));
        const double cosine = 1 / std::sqrt(1 + tangent * tangent);
        rotate(a[p], a[q], cosine, tangent * cosine);
        rotate(basis[p], basis[q], cosine, tangent * cosine);
        a[p][p] = first - tangent * off, a[q][q] = second + tangent * off, a[p][q] = a[q][p] = 0;
        for (Offset i = 0; i < n; ++i) a[i][p] = a[p][i], a[i][q] = a[q][i];
        turned = 1;
      }
    }
  }
  Vector values(n);
  for (Offset i = 0; i < n; ++i) values[i] = a[i][i];
  for (Offset i = 0; i < n; ++i) {
    const Offset top = std::max_element(values.begin() + i, values.end()) - values.begin();
    std::swap(values[i], values[top]), std::swap(basis[i], basis[top]);
  }
  return values;
}

}  // namespace

RitzPairs ritz_pairs(const Context& context, std::span<const double> gram, Offset width,
                     Offset count, int sign) {
  const auto row = [&](Offset i, Offset left) { return &gram[i * 2 * width + left]; };
  const auto times_quarter = [&](const Vector& x, Offset top, Offset left) {
    Vector y(width);
    for (Offset i = 0; i < width; ++i) y[i] = dot(x, row(top + i, left));
    return y;
  };
  // Gram–Schmidt, taking the longest of what is left of the vectors first.
  Matrix basis(width, Vector(width)), projected(count, Vector(count));
  Vector squares(width);
  for (Offset i = 0; i < width; ++i) basis[i][i] = 1, squares[i] = *row(i, i);
  const double least = 1e-14 * std::ranges::max(squares) + 1e-60;
  for (Offset a = 0; a < count; ++a) {
    const Offset longest = std::max_element(squares.begin() + a, squares.end()) - squares.begin();
    std::swap(basis[a], basis[longest]), std::swap(squares[a], squares[longest]);
    const Vector overlaps = times_quarter(basis[a], 0, 0);
    const double length = std::sqrt(std::max(dot(basis[a], overlaps.data()), least));
    for (double& x : basis[a]) x /= length;
    for (Offset b = a + 1; b < width; ++b) {
      const double along = dot(basis[b], overlaps.data()) / length;
      for (Offset i = 0; i < width; ++i) basis[b][i] -= along * basis[a][i];
      squares[b] -= along * along;
    }
    const Vector image = times_quarter(basis[a], 0, width);
    for (Offset b = 0; b <= a; ++b)
      projected[a][b] = projected[b][a] = sign * dot(basis[b], image.data());
  }
  basis.resize(count);
  RitzPairs pairs{diagonalise(context, projected, basis), {}, std::vector<float>(width * width)};
  for (Offset a = 0; a < count; ++a) {
    const double square = dot(times_quarter(basis[a], width, width), basis[a].data());
    pairs.residuals.push_back(std::sqrt(std::max(square - std::pow(pairs.values[a], 2), 0.)));
    for (Offset i = 0; i < width; ++i) pairs.rotation[i * width + a] = float(basis[a][i]);
  }
  return pairs;
}

}  // namespace hyperpart
