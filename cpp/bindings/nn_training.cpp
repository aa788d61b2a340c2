#include <algorithm>
#include <array>

#include "bindings/nn.hpp"
#include "nn/trainer.hpp"

namespace huelex::bindings {
namespace {

using nn::Trainer;

// (N, planes, rows, columns), with the border that the network's first layer pads.
Array<float> encode(const Network& network, const py::list& batches, int threads) {
  const std::vector<Image> crops = crops_of(batches);
  const nn::Tensor t = nn::training_input(network);
  Array<float> out({crops.size(), t.format.channels, t.channel / t.row, t.row});
  float* const planes = out.mutable_data();
  {
    const GilRelease unlocked;
    nn::encode_crops(network, crops, planes, threads);
  }
  return out;
}

void recolor(Array<std::uint8_t>& crops, const Array<float>& gains, const Array<bool>& mirrored) {
  require(crops.ndim() == 4 && crops.shape(3) == 3, "crops need the shape (N, H, W, 3)");
  const std::size_t count = crops.shape(0), height = crops.shape(1), width = crops.shape(2);
  require(view(gains).size() == 3 * count && view(mirrored).size() == count,
          "each crop needs three gains and a flag");
  using Pixel = std::array<std::uint8_t, 3>;
  std::uint8_t* crop = crops.mutable_data();
  const GilRelease unlocked;
  for (std::size_t i = 0; i < count; ++i, crop += 3 * height * width) {
    input_kernels().gain(crop, height * width, gains.data() + 3 * i, crop);
    for (std::size_t y = 0; mirrored.data()[i] && y < height; ++y) {
      Pixel* row = reinterpret_cast<Pixel*>(crop) + y * width;
      std::reverse(row, row + width);
    }
  }
}

Array<float> forward(Trainer& trainer, const Array<float>& parameters, const Array<float>& inputs,
                     int threads) {
  require(view(parameters).size() == trainer.parameter_count(), "wrong number of parameters");
  require(inputs.ndim() == 4 && view(inputs).size() == inputs.shape(0) * trainer.input().size,
          "inputs must be what the network's encode gives");
  const std::size_t count = inputs.shape(0);
  Array<float> out({count, trainer.network().outputs()});
  float* const outputs = out.mutable_data();
  {
    const GilRelease unlocked;
    trainer.forward(parameters.data(), inputs.data(), count, outputs, threads);
  }
  return out;
}

Array<float> backward(Trainer& trainer, const Array<float>& inputs,
                      const Array<float>& output_gradient, int threads) {
  require(view(inputs).size() == trainer.batch() * trainer.input().size &&
              view(output_gradient).size() == trainer.batch() * trainer.network().outputs(),
          "the inputs and the gradient must match the last forward pass");
  Array<float> out(trainer.parameter_count());
  float* const gradient = out.mutable_data();
  {
    const GilRelease unlocked;
    trainer.backward(inputs.data(), output_gradient.data(), gradient, threads);
  }
  return out;
}

}  // namespace

void register_nn_training(py::module_& m) {
  m.attr("VARIANCE_FLOOR") = nn::kVarianceFloor;
  m.def("encode", encode);
  m.def("recolor", recolor, "crops"_a.noconvert(), "gains"_a, "mirrored"_a);
  py::class_<Trainer>(m, "Trainer")
      .def(py::init<Network>())
      .def_property_readonly("parameter_count", &Trainer::parameter_count)
      .def_property_readonly("blocks",
                             [](const Trainer& trainer) {
                               py::list blocks;
                               for (const auto& [start, taps, columns] : trainer.blocks()) {
                                 blocks.append(py::make_tuple(start, taps, columns));
                               }
                               return blocks;
                             })
      .def("forward", forward)
      .def("backward", backward)
      .def("statistics", [](const Trainer& trainer) {
        Array<float> out(trainer.parameter_count());
        trainer.statistics(out.mutable_data());
        return out;
      });
}

}  // namespace huelex::bindings
