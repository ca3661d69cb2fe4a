#pragma once

#include <map>
#include <string>

#include "weft/frontend/nn/masks.h"
#include "weft/frontend/nn/penalties.h"
#include "weft/frontend/variable.h"

namespace weft::nn {

/// A last parameter that callers leave out. It makes errors and dumps name the calling line.
using Here = std::source_location;

/// One sample of one of a model's inputs.
struct Input {
  Shape shape;  ///< Without the batch axis.
  DType dtype = DType::f32;
  std::string name;  ///< Of its array in a data file. By default "x", or "x0", "x1", ...
};

struct WeightOptions {
  bool trainable = true;    ///< Whether optimizers update it, as they do no moving statistics.
  Regularizer regularizer;  ///< Its penalty is added to the loss.
};

/// A layer or a whole model: a function of tensors, with a name and weights. Copies share both.
///
///   struct Residual : nn::Module {
///     nn::Dense inner{64, {.activation = relu}};
///     Tensor forward(const Tensor& x) const override { return x + inner(x); }
///   };
class Module {
 public:
  virtual ~Module() = default;
  Module(const Module&) = default;
  Module& operator=(const Module&) = default;

  /// Traces the layer, which must have one result. Its nodes carry its name and the caller's line.
  Tensor operator()(const Arg& x) const;
  Tensor operator()(const Tensors& inputs, Here where = Here::current()) const;
  Tensor operator()(std::initializer_list<Tensor> inputs, Here where = Here::current()) const;
  /// Likewise, with all its results.
  Tensors call(const TensorList& inputs, Here where = Here::current()) const;

  /// Unless set, the first module or Model to use the layer names it after its class: "dense",
  /// "dense_1", ... In one that has another layer of this name, it gets such a number too. Until
  /// then it is empty or, after a call outside any module, provisional.
  std::string name() const;
  void set_name(const std::string& name) const;

  /// The weights, those of inner layers too, by path. They exist from the first call.
  const std::map<std::string, Variable>& variables() const;
  /// One of those, such as "dense/kernel". Throws if there is none.
  const Variable& variable(const std::string& path) const;

  /// Freezes or thaws all weights, those yet to be made too, or else those of the inner layer or
  /// weight `path`. A frozen batch norm uses its moving statistics. For what is compiled
  /// afterwards.
  void set_frozen(bool frozen, const std::string& path = "") const;
  /// Likewise, makes the learning rate of these weights the optimizer's times `factor`.
  void set_learning_rate_factor(double factor, const std::string& path = "") const;

  /// A table of the layers with their output shapes and parameters, for samples of shape `input`.
  std::string summary(const Shape& input, DType dtype = DType::f32) const;

  /// What the module takes, if it is made for just those shapes. Otherwise empty.
  virtual std::vector<Input> inputs() const { return {}; }

 protected:
  /// Errors show `where` if the caller is a container such as Sequential.
  explicit Module(const std::string& name = "", Here where = Here::current());

  /// A layer overrides this, or else `forward_all`, for several inputs or results.
  virtual Tensor forward(const Tensor& x) const;
  virtual Tensors forward_all(const Tensors& inputs) const;
  /// Whether the first result gets the first input's mask, as it should if steps keep their places.
  virtual bool keeps_mask() const { return false; }

  /// For use in `forward`: this layer's weight `name`, made on first use. Throws if an earlier
  /// input gave it another shape.
  Variable weight(const std::string& name, const Shape& shape, const Initializer& initializer,
                  const WeightOptions& options = {}) const;

  // For Weft itself.

  /// Traces a module without adding its name to the paths of its layers.
  static Tensors call_as_root(const Module& module, const Tensors& inputs);
  /// Before a change that its copies will not see. They go on sharing the weights that it has.
  void part_from_copies();

 private:
  struct State;
  class Call;

  std::shared_ptr<State> state_;
};

/// A bool that says whether the model is being trained: true within `fit` or a TrainingScope.
Tensor is_training();

/// Traces layers such as Dropout and BatchNorm in training mode, for a hand-written step.
class TrainingScope {
 public:
  /// During its life, `is_training` is `training`.
  explicit TrainingScope(const Tensor& training = true);
  ~TrainingScope();
  TrainingScope(const TrainingScope&) = delete;
  TrainingScope& operator=(const TrainingScope&) = delete;

 private:
  struct Scope;
  std::unique_ptr<Scope> scope_;
};

}  // namespace weft::nn
