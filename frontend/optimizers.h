#pragma once

#include <any>
#include <functional>
#include <string>
#include <vector>

#include "weft/frontend/variable.h"

// The optimizers have the defaults and the formulas of Keras 3.
namespace weft {

/// What an update rule is given for one weight.
struct Update {
  Tensor weight;         ///< After weight decay.
  Tensor gradient;       ///< After clipping.
  Tensor learning_rate;  ///< This weight's, at this step.
  Tensor step;           ///< In f32, from 1.
  /// State of the weight's shape that the rule keeps from step to step. It starts as zeros.
  std::function<Variable(const std::string& name)> slot;
};

/// Limits on the gradients, of which 0 means none. They apply in this order.
struct Clip {
  double value = 0;        ///< Of each element's magnitude.
  double norm = 0;         ///< Of each weight's gradient.
  double global_norm = 0;  ///< Of all the gradients together, as in PyTorch's `clip_grad_norm_`.
};

/// Before each step, takes `factor` times the learning rate off every weight. It is decoupled: the
/// moments do not see it, as they would an L2 penalty.
struct WeightDecay {
  /// `except` names weights to leave alone by the last part of their paths, such as "bias".
  WeightDecay(double factor = 0, std::vector<std::string> except = {})
      : factor(factor), except(std::move(except)) {}

  double factor;
  std::vector<std::string> except;
};

// The last three members of these rules are the Optimizer's work, so a rule of your own gets each
// by declaring it. With `decay`, the rate after n steps is learning_rate / (1 + decay * n).

/// Gradient descent, perhaps with momentum.
struct SGD {
  double learning_rate = 0.01;
  double momentum = 0;    ///< In [0, 1): the share of the last step that the next repeats.
  bool nesterov = false;  ///< Looks one step ahead along the momentum.
  WeightDecay weight_decay;
  double decay = 0;
  Clip clip;

  Tensor operator()(const Update& update) const;
};

/// Divides the gradient's moving average by its root mean square.
struct Adam {
  double learning_rate = 1e-3;
  double beta_1 = 0.9;    ///< In [0, 1): the share of the average that a step keeps.
  double beta_2 = 0.999;  ///< Likewise, of the mean square.
  double epsilon = 1e-7;  ///< Added to the root.
  bool amsgrad = false;   ///< Uses the largest mean square so far.
  WeightDecay weight_decay;
  double decay = 0;
  Clip clip;

  Tensor operator()(const Update& update) const;
};

/// Adam, with a weight decay by default.
struct AdamW {
  double learning_rate = 1e-3;
  double beta_1 = 0.9;
  double beta_2 = 0.999;
  double epsilon = 1e-7;
  bool amsgrad = false;
  WeightDecay weight_decay = 0.004;
  double decay = 0;
  Clip clip;

  Tensor operator()(const Update& update) const {
    return Adam{learning_rate, beta_1, beta_2, epsilon, amsgrad}(update);
  }
};

/// Divides the gradient by its moving root mean square.
struct RMSprop {
  double learning_rate = 1e-3;
  double rho = 0.9;       ///< In [0, 1): the share of the mean square that a step keeps.
  double momentum = 0;    ///< As for SGD.
  double epsilon = 1e-7;  ///< Added to the mean square, under the root.
  bool centered = false;  ///< Divides by the gradient's spread, not by its size.
  WeightDecay weight_decay;
  double decay = 0;
  Clip clip;

  Tensor operator()(const Update& update) const;
};

/// Anything that has a `learning_rate` and returns a weight's new value.
template <class Rule>
concept UpdateRule = requires(const Rule& rule, const Update& update) {
  { rule.learning_rate } -> std::convertible_to<double>;
  { rule(update) } -> std::convertible_to<Tensor>;
};

/// An update rule with its state. Copies share that state.
class Optimizer {
 public:
  /// For Weft itself: traces the update of all the variables at once.
  using Apply = std::function<void(const Variables& variables, const Tensors& gradients)>;

  /// With new state. Throws for a rate, a decay or a limit that is negative or not finite.
  template <UpdateRule Rule>
  Optimizer(const Rule& rule) : Optimizer(rule, settings_of(rule)) {
    rule_ = rule;
  }
  /// For Weft itself. `learning_rate` is the f32 number that `apply` reads.
  Optimizer(Apply apply, Variable learning_rate)
      : apply_(std::move(apply)), learning_rate_(std::move(learning_rate)) {}

  /// "sgd", "adam", "adamw" or "rmsprop", with its defaults.
  static Optimizer named(const std::string& name);

  /// The rule that it was made from, if that is a `Rule`. A loaded optimizer has none.
  template <UpdateRule Rule>
  const Rule* rule() const {
    return std::any_cast<Rule>(&rule_);
  }

  /// Traces one step, with a gradient for each variable.
  void apply(const Variables& variables, const Tensors& gradients) const;
  /// Traces one step for all trainable variables that `loss` was computed from.
  void minimize(const Arg& loss) const;

  /// Before any `decay`, and any factor of a weight's own.
  double learning_rate() const { return learning_rate_.get().item(); }
  /// For compiled functions too, and without compiling. A Trainer has a rate of its own.
  void set_learning_rate(double rate) const;

 private:
  class RuleRunner;

  struct Settings {
    double learning_rate = 0;
    WeightDecay weight_decay;
    double decay = 0;
    Clip clip;
  };

  template <class Rule>
  static Settings settings_of(const Rule& rule) {
    Settings settings{static_cast<double>(rule.learning_rate)};
    if constexpr (requires { rule.weight_decay; }) settings.weight_decay = rule.weight_decay;
    if constexpr (requires { rule.decay; }) settings.decay = rule.decay;
    if constexpr (requires { rule.clip; }) settings.clip = rule.clip;
    return settings;
  }

  Optimizer(std::function<Tensor(const Update&)> rule, const Settings& settings);

  Apply apply_;
  Variable learning_rate_;
  std::any rule_;
};

}  // namespace weft
