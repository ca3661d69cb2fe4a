#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "weft/runtime/training_info.h"

namespace weft::runtime {

/// What a graph's text computes, for comparing graphs without a compiler. It does not depend on the
/// places in the source, nor on the order of tracing, which C++ leaves open within an expression.
class GraphOutline {
 public:
  explicit GraphOutline(std::string_view text);

  /// The first statement that `other` lacks, or nothing.
  std::string first_missing_from(const GraphOutline& other) const;
  /// Equal for graphs that lack none of each other's statements.
  std::string fingerprint() const;

 private:
  struct Statement {
    std::string text;
    size_t meaning;  ///< A hash of it, and of the statements that make its operands.
  };

  std::vector<Statement> statements_;
  std::set<size_t> meanings_;
};

/// Those of a model, its loss and its optimizer, by what a user would call them.
std::map<std::string, GraphOutline> outlines_of(const ModelDefinition& definition);

}  // namespace weft::runtime
