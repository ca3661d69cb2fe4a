#pragma once

#include <string>

#include "weft/ir/graph.h"

// A layer that is called outside any module cannot know which Model will hold it. So it is traced
// under a provisional name, and the first Model to take it gives it one for good.
namespace weft::frontend {

/// It is the `layer_owner` of the nodes that its layer traces outside any module.
struct LayerName {
  /// Makes `text` a name that no other provisional one in the process has.
  void make_provisional(const std::string& by_class);

  std::string text;
  std::string base;  ///< What `text` is a numbered form of, while it is provisional.
};

/// `graph` with a name of its own for each outermost layer, whatever else the process has traced.
ir::Graph with_settled_names(const ir::Graph& graph);

}  // namespace weft::frontend
