#include <map>
#include <set>

#include "weft/ir/build.h"
#include "weft/ir/listing.h"
#include "weft/ir/text.h"
#include "weft/ir/text/term_parser.h"
#include "weft/ir/verifier.h"
#include "weft/support/fail.h"
#include "weft/support/text.h"

namespace weft::ir {
namespace {

constexpr int kMaxNesting = 64;

/// What the parsers of a file's graphs and regions note beside those.
struct Notes {
  Lowered lowered;
  std::unordered_map<uint64_t, size_t> positions;  ///< In the text, by a node's serial.
  std::set<std::string> graph_names;
};

/// Parses one graph; each region gets a parser of its own.
class GraphParser {
 public:
  GraphParser(TermParser& in, Notes& notes, int depth) : in_(in), notes_(notes), depth_(depth) {
    if (depth > kMaxNesting) fail("regions are nested more than {} deep", kMaxNesting);
  }

  Graph parse(std::string graph_name) {
    const OriginScope nowhere({});
    Values inputs;
    in_.list("(", ")", [&] {
      const Name name = value_name();
      in_.expect(":");
      inputs.push_back(input(in_.type(), name.is_number ? "" : name.text));
      define(name, inputs.back());
      note_place(inputs.back(), word_after("@"));
    });
    in_.expect("{");
    while (!in_.accept("return")) statement();
    Values outputs = uses();
    in_.expect("}");
    return {std::move(graph_name), std::move(inputs), std::move(outputs), effects_};
  }

 private:
  struct Name {
    std::string text;
    bool is_number = false;

    auto operator<=>(const Name&) const = default;
  };

  Name value_name() {
    in_.expect("%");
    if (in_.peek() == '"') return {in_.quoted()};
    const std::string word(in_.word());
    return {word, Scanner::is_number(word)};
  }

  void define(const Name& name, const Value& value) {
    if (!values_.emplace(name, value).second) fail("%{} is defined twice", name.text);
  }

  Value use() {
    const Name name = value_name();
    const auto found = values_.find(name);
    if (found == values_.end()) fail("%{} is not defined before this point", name.text);
    return found->second;
  }

  Values uses() {
    Values values;
    if (in_.peek() == '%') in_.commas([&] { values.push_back(use()); });
    return values;
  }

  /// Empty if `mark` does not come next.
  std::string_view word_after(std::string_view mark) { return in_.accept(mark) ? in_.word() : ""; }

  void note_place(const Value& value, std::string_view place) {
    if (!place.empty()) notes_.lowered.places[value] = place;
  }

  void statement() {
    std::vector<Name> names;
    in_.commas([&] { names.push_back(value_name()); });
    in_.expect("=");
    const std::string_view op_name = in_.word();
    const size_t op_position = in_.position();
    const OpDef* def = find_op(op_name);
    if (def == nullptr) fail("there is no op '{}'", op_name);

    NodeSpec spec{def->op, def->arity == 0 ? Values{} : uses()};
    if (in_.peek() == '{') spec.attributes = in_.attributes();
    std::vector<std::string_view> places;
    if (in_.accept(":")) {
      in_.commas([&] {
        spec.types.push_back(in_.type());
        places.push_back(word_after("@"));
      });
    }
    const std::string_view kernel = word_after("by");
    const Origin origin = in_.origin();
    if (in_.peek() == '(')
      spec.region = std::make_shared<Graph>(GraphParser(in_, notes_, depth_ + 1).parse(""));

    in_.blame(op_position);
    const OriginScope scope(origin);
    const Values results = make(spec);
    if (names.size() != results.size() ||
        (!spec.types.empty() && spec.types != types_of(results))) {
      fail("{} gives {}, which is not what this line says", op_name,
           join(results, ", ", [](const Value& value) { return to_string(value.type()); }));
    }
    for (size_t i = 0; i < names.size(); ++i) define(names[i], results[i]);
    for (size_t i = 0; i < places.size(); ++i) note_place(results[i], places[i]);
    if (!kernel.empty()) notes_.lowered.kernels[results[0]] = kernel;
    notes_.positions[results[0]->serial] = op_position;
    if (results[0]->has(kEffect)) effects_.push_back(results[0]);
  }

  TermParser& in_;
  Notes& notes_;
  int depth_;
  std::map<Name, Value> values_;
  Values effects_;
};

/// Whether `bound` is `traced` with some number of rows for N.
bool is_binding_of(const TensorType& traced, const TensorType& bound) {
  const auto agrees = [](int64_t dim, int64_t size) { return dim == size || is_batch(dim); };
  return traced.dtype == bound.dtype && std::ranges::equal(traced.shape, bound.shape, agrees);
}

void parse_graph(TermParser& in, Listing& listing, Notes& notes) {
  std::optional<Signature> traced;
  if (in.accept("traced")) {
    traced = {in.types()};
    in.expect(":");
    traced->outputs = in.types();
  }
  in.expect("graph");
  const size_t start = in.position();
  in.expect("@");
  const std::string name = in.peek() == '"' ? in.quoted() : std::string(in.word());
  const Graph& graph = listing.module.emplace_back(GraphParser(in, notes, 0).parse(name));
  in.blame(start);
  if (!notes.graph_names.insert(name).second) fail("@{} is defined twice", name);
  if (traced) {
    if (!std::ranges::equal(traced->inputs, types_of(graph.inputs()), is_binding_of) ||
        !std::ranges::equal(traced->outputs, types_of(graph.outputs()), is_binding_of))
      fail("@{} does not take and return what its `traced` line says; mend or drop that", name);
    listing.traced[name] = *traced;
  }
  try {
    verify(graph);
  } catch (const VerifierError& error) {
    if (notes.positions.contains(error.serial)) in.blame(notes.positions.at(error.serial));
    throw;
  }
}

Listing parse_file(TermParser& in) {
  if (in.accept("wir")) {
    const int64_t version = in.integer();
    if (version < 1) fail("there is no version {} of the text form", version);
    if (version > kTextVersion) {
      fail("this is version {} of the text form, and this Weft reads version {}; upgrade Weft",
           version, kTextVersion);
    }
  }
  Listing listing;
  if (in.accept("job")) listing.job = in.attributes();
  Notes notes;
  while (listing.module.empty() || !in.at_end()) parse_graph(in, listing, notes);
  listing.lowered = std::move(notes.lowered);
  return listing;
}

}  // namespace

Listing parse_listing(std::string_view text, const std::string& source) {
  std::optional<TermParser> in;
  try {
    return parse_file(in.emplace(text));
  } catch (const Error& error) {
    fail("{}:{}: {}", source, in ? in->location() : "1:1", error.what());
  }
}

Module parse(std::string_view text, const std::string& source) {
  return parse_listing(text, source).module;
}

}  // namespace weft::ir
