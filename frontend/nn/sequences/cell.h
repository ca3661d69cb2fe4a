#pragma once

#include "weft/frontend/nn/module.h"

namespace weft::nn {

/// One step of a recurrent layer, which RNN repeats. Its first state is also its output.
///
///   struct Leaky : nn::Cell {
///     nn::Dense from_input{8}, from_state{8};
///     Leaky() : Cell({8}) {}
///     Tensor project(const Tensor& x) const override { return from_input(x); }
///     Tensors step(const Tensor& x, const Tensors& states) const override {
///       return {0.9 * states[0] + 0.1 * tanh(x + from_state(states[0]))};
///     }
///   };
///
/// Called by itself, as `cell.call({x, states...})`, it takes one step and returns the next states.
class Cell : public Module {
 public:
  /// State i is [batch, state_sizes()[i]].
  const Shape& state_sizes() const { return state_sizes_; }

 protected:
  /// A cell with a state of each of these sizes.
  explicit Cell(Shape state_sizes, const std::string& name = "", Here where = Here::current());

  /// The work that needs no state. It is done for all steps at once, before the loop, so it must
  /// act on the last axis alone.
  virtual Tensor project(const Tensor& x) const { return x; }
  /// The next states, from one step of what `project` returned.
  virtual Tensors step(const Tensor& x, const Tensors& states) const = 0;

  /// For `project` and `step`: dropout that drops the same features in all steps of a sequence.
  static Tensor dropout(const Tensor& x, double rate);
  /// For Weft itself. Throws unless `dropout` takes this rate.
  static void check_rate(double rate);

 private:
  friend class RNN;
  class Unrolling;

  /// The outputs of all steps, each in its step's place, and then the final states. `inputs` are a
  /// sequence and any initial states. A step that the sequence's mask leaves out changes no state.
  Tensors unroll(const Tensors& inputs, bool reverse) const;
  /// For Weft itself: the same cell with weights of its own, or null if it cannot make one.
  virtual std::shared_ptr<const Cell> twin() const { return nullptr; }

  Tensors forward_all(const Tensors& inputs) const final;
  Tensors loop(const Tensor& sequence, const Tensors& initial, bool reverse) const;
  Tensors checked_step(const Tensor& x, const Tensors& states) const;

  Shape state_sizes_;
};

}  // namespace weft::nn
