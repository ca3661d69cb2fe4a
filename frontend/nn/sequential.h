#pragma once

#include "weft/frontend/nn/module.h"

namespace weft::nn {

/// Any module, held by value. A layer of your own derives from Module, not from this.
class Layer final {
 public:
  /// Shares the weights of `module`. It must come as its own class, or the copy would be sliced.
  template <std::derived_from<Module> SomeModule>
    requires(!std::same_as<SomeModule, Module>)
  Layer(SomeModule module) : module_(std::make_shared<SomeModule>(std::move(module))) {}

  Tensor operator()(const Arg& x) const { return (*module_)(x); }
  const Module& operator*() const { return *module_; }
  const Module* operator->() const { return module_.get(); }

 private:
  std::shared_ptr<const Module> module_;
};

/// Layers that are applied one after another.
class Sequential : public Module {
 public:
  Sequential() = default;
  Sequential(std::initializer_list<Layer> layers) : layers_(layers) {}

  /// Puts `layer` last. Copies, and what was compiled or traced before, stay as they are.
  void add(Layer layer) {
    part_from_copies();
    layers_.push_back(std::move(layer));
  }
  /// In the order that they are applied in.
  const std::vector<Layer>& layers() const { return layers_; }

 private:
  Tensor forward(const Tensor& x) const override {
    Tensor y = x;
    for (const Layer& layer : layers_) y = layer(y);
    return y;
  }

  std::vector<Layer> layers_;
};

}  // namespace weft::nn
