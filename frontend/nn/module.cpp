#include "weft/frontend/nn/module.h"

#include <cxxabi.h>

#include <typeinfo>
#include <utility>

#include "weft/frontend/nn/layer_names.h"
#include "weft/frontend/nn/snake_case.h"
#include "weft/frontend/ops.h"
#include "weft/frontend/tracing/variable_table.h"
#include "weft/ir/build.h"
#include "weft/support/text.h"

namespace weft::nn {
namespace {

using namespace frontend;

/// "Block" for `models::Block<3>`.
std::string class_name(const std::type_info& type) {
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  std::string name = demangled ? demangled.get() : "Layer";
  name = name.substr(0, name.find('<'));
  return name.substr(name.rfind(':') + 1);
}

using Setting = std::function<void(const Variable&)>;

/// `change`, as of now: it leaves alone a weight whose `time` shows a later one.
Setting dated(uint64_t VariableState::* time, Setting change) {
  return [time, change = std::move(change), now = serial_now()](const Variable& weight) {
    if (*weight.state().*time > now) return;
    change(weight);
    *weight.state().*time = now;
  };
}

/// Applies `setting` to the weights under `path`, of which there must be some.
void apply_under(const Module& module, const std::string& path, const Setting& setting) {
  bool is_found = path.empty();
  for (const auto& [name, variable] : module.variables()) {
    if (!path.empty() && name != path && !name.starts_with(path + "/")) continue;
    setting(variable);
    is_found = true;
  }
  if (!is_found) module.variable(path);  // Throws, with the paths that there are.
}

}  // namespace

struct Module::State {
  std::source_location where;
  std::shared_ptr<LayerName> name = std::make_shared<LayerName>();
  TakenNames taken_names;
  std::map<std::weak_ptr<State>, std::string, std::owner_less<>> inner_names;
  std::map<std::string, Variable> own_weights;
  std::map<std::string, Variable> variables;
  std::vector<Setting> settings;  ///< For the weights that are yet to be made.
};

/// One call of `forward`, while it is traced.
class Module::Call {
 public:
  Call(const Module& module, const Tensors& inputs)
      : module(module), inputs(inputs), outer_(std::exchange(innermost, this)) {}
  ~Call() { innermost = outer_; }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  /// The results keep the call's assignments alive. `attributes` mark them as a layer's.
  Tensors trace(ir::Attributes attributes) {
    if (inputs.empty()) reject("a layer needs at least one input");
    const uint64_t first = serial_now();
    const EffectScope effects;
    Tensors results = module.forward_all(inputs);
    if (results.empty()) reject("a layer must return at least one tensor");
    if (const Tensor mask = mask_of(inputs[0]); module.keeps_mask() && !mask.empty())
      results[0] = with_mask(results[0], mask);
    for (int64_t i = 0; i < std::ssize(results); ++i) {
      ir::Values operands = effects.assignments;
      operands.insert(operands.begin(), results[i].value());
      if (i > 0 && attributes.entries().contains("layer")) attributes.set("result", i);
      results[i] = Tensor(ir::apply(ir::Op::identity, operands, attributes));
    }
    note_variables(ir::nodes_behind(values_of(results), first));
    check_inner_layers();
    return results;
  }

  /// The current origin, within `layer` as the module that is calling it names that.
  static ir::Origin origin_in(const std::shared_ptr<State>& layer, const std::string& by_class) {
    ir::Origin origin = ir::OriginScope::current();
    LayerName& own = *layer->name;
    if (innermost == nullptr) {
      if (own.text.empty()) own.make_provisional(by_class);
      if (origin.layer.empty()) origin.layer_owner = layer->name;
      origin.layer = join_path(origin.layer, own.text);
      return origin;
    }
    State& outer = *innermost->module.state_;
    std::string& name = outer.inner_names[layer];
    if (name.empty()) {
      const bool is_unnamed = own.text.empty() || !own.base.empty();
      name = take_name(is_unnamed ? by_class : own.text, outer.taken_names);
      if (is_unnamed) own = {name};
    }
    origin.layer = join_path(origin.layer, name);
    return origin;
  }

  static inline thread_local Call* innermost = nullptr;
  const Module& module;
  const Tensors& inputs;

 private:
  void note_variables(const std::vector<ir::NodePtr>& nodes) const {
    VariableTable table;
    table.add(nodes);
    const std::string& path = ir::OriginScope::current().layer;
    State& state = *module.state_;
    for (const auto& [name, variable] : table.entries()) {
      const size_t skipped = path.empty() || !name.starts_with(path + "/") ? 0 : path.size() + 1;
      if (!state.variables.insert_or_assign(name.substr(skipped), variable).second) continue;
      for (const Setting& setting : state.settings) setting(variable);
    }
  }

  /// A layer that is gone when `forward` returns would come back with new weights at the next call.
  void check_inner_layers() {
    for (const auto& [layer, origin] : with_weights_) {
      if (!layer.expired()) continue;
      fail(
          "{}this layer is made inside `forward`, so each call would lose its weights; make it a "
          "member, or capture it",
          ir::message_prefix(origin));
    }
    if (!module.state_->own_weights.empty())
      with_weights_.emplace_back(module.state_, ir::OriginScope::current());
    if (outer_ != nullptr)
      std::ranges::move(with_weights_, std::back_inserter(outer_->with_weights_));
  }

  Call* outer_;
  std::vector<std::pair<std::weak_ptr<State>, ir::Origin>>
      with_weights_;  ///< Called from this one.
};

Module::Module(const std::string& name, Here where) : state_(std::make_shared<State>(where)) {
  const CallSite site(where);
  if (!name.empty()) set_name(name);
}

Tensor Module::operator()(const Arg& x) const { return (*this)(Tensors{x}, x.where); }

Tensor Module::operator()(std::initializer_list<Tensor> inputs, Here where) const {
  return (*this)(Tensors(inputs), where);
}

Tensor Module::operator()(const Tensors& inputs, Here where) const {
  const Tensors results = call(inputs, where);
  if (results.size() == 1) return results[0];
  const CallSite site(where);
  reject("the layer '{}' returns {} tensors; get them with `layer.call(x)`, outside a Sequential",
         name(), results.size());
}

Tensors Module::call(const TensorList& inputs, Here where) const {
  const std::string kind = class_name(typeid(*this));
  const ir::OriginScope layer(Call::origin_in(state_, snake_case(kind)));
  const CallSite definition(state_->where);
  const CallSite site(where);
  Tensors results = Call(*this, inputs).trace({{"layer", kind}});
  // The caller may look past the result, as cross-entropy does to find logits.
  if (EffectScope* effects = EffectScope::current()) {
    const ir::Values& kept_alive = results[0].value()->operands;
    effects->assignments.insert(effects->assignments.end(), kept_alive.begin() + 1,
                                kept_alive.end());
  }
  return results;
}

Tensors Module::call_as_root(const Module& module, const Tensors& inputs) {
  const ir::Origin& outer = ir::OriginScope::current();
  const ir::OriginScope root({.device = outer.device, .keeps_f32 = outer.keeps_f32});
  const CallSite definition(module.state_->where);
  return Call(module, inputs).trace({});
}

void Module::part_from_copies() {
  if (state_.use_count() == 1) return;
  state_ = std::make_shared<State>(*state_);
  state_->name = std::make_shared<LayerName>(*state_->name);
}

Tensor Module::forward(const Tensor& /*x*/) const {
  reject("this layer computes nothing; override `forward` or `forward_all`");
}

Tensors Module::forward_all(const Tensors& inputs) const {
  if (inputs.size() != 1)
    reject("this layer takes one input, not {}; join them with Concatenate or Add", inputs.size());
  return {forward(inputs[0])};
}

void Module::set_frozen(bool frozen, const std::string& path) const {
  const Setting setting =
      dated(&VariableState::frozen_at, [=](const Variable& weight) { weight.set_frozen(frozen); });
  apply_under(*this, path, setting);
  if (path.empty()) state_->settings.push_back(setting);
}

void Module::set_learning_rate_factor(double factor, const std::string& path) const {
  const Setting setting = dated(&VariableState::factor_at, [=](const Variable& weight) {
    weight.set_learning_rate_factor(factor);
  });
  apply_under(*this, path, setting);
  if (path.empty()) state_->settings.push_back(setting);
}

std::string Module::name() const { return state_->name->text; }

void Module::set_name(const std::string& name) const {
  check_name(name);
  if (state_->name->base.empty())  // Calls that were traced under a settled name keep it.
    state_->name = std::make_shared<LayerName>(name);
  else
    *state_->name = {name};
}

const std::map<std::string, Variable>& Module::variables() const { return state_->variables; }

const Variable& Module::variable(const std::string& path) const {
  if (const auto found = variables().find(path); found != variables().end()) return found->second;
  if (variables().empty())
    fail("there is no weight '{}': weights are made when a model is first called or compiled",
         path);
  fail("there is no weight '{}'; this module has: {}", path,
       join(variables(), ", ", [](const auto& entry) { return entry.first; }));
}

Variable Module::weight(const std::string& name, const Shape& shape, const Initializer& initializer,
                        const WeightOptions& options) const {
  const Variable& variable =
      state_->own_weights
          .try_emplace(name, shape, initializer, VariableOptions{name, options.trainable})
          .first->second;
  if (variable.shape() != shape) {
    reject(
        "{} needs a {} of {}, but an earlier input made it {}; use a layer of its own, or give "
        "both inputs one shape",
        Call::innermost == nullptr ? "this input"
                                   : "the input " + to_string(Call::innermost->inputs[0].type()),
        name, to_string(shape), to_string(variable.shape()));
  }
  add_loss(variable, options.regularizer);
  return variable;
}

Tensor is_training() { return Tensor(Ambient::current().training); }

struct TrainingScope::Scope : AmbientScope {
  using AmbientScope::AmbientScope;
};

TrainingScope::TrainingScope(const Tensor& training) {
  if (training.rank() != 0)
    reject("the training flag is one bool, not {}", to_string(training.type()));
  scope_ = std::make_unique<Scope>(
      Ambient{cast(training, DType::boolean).value(), Ambient::current().iteration});
}

TrainingScope::~TrainingScope() = default;

}  // namespace weft::nn
