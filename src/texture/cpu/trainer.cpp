// A batch is cut into parts, each with sums of its own. Their number does not depend on the threads', and so
// neither does the result.
#include <algorithm>
#include <utility>

#include "field/cpu/mlp.h"
#include "texture/cpu/filters.h"
#include "texture/cpu/latent_work.h"
#include "texture/encoder/trainer_backend.h"

namespace warpfuse::texture {
namespace {

constexpr int kMostParts = 64;
constexpr int kLeastPartPatches = 4;

class CpuTrainer final : public TrainerBackend {
 public:
  CpuTrainer(const Device& device, const TrainingProblem& problem, Start& start)
      : problem_(problem),
        shape_(start.shape),
        threads_(device.threads()),
        layout_(network_layout(shape_, problem.channels)),
        params_(start.params),
        param_sums_(params_.size()),
        param_moments_(params_.size()),
        latents_(std::move(start.latents)),
        classes_(Cell{kCoarse, problem.geometry.patches, 0}.index()) {
    const auto zeros = [&](int64_t count) {
      buffers_.emplace_back(device, count, "a texture set in training").zero(Stream(device));
      return buffers_.back().data();
    };
    const int64_t count = std::ssize(latents_.span());
    arrays_ = {shape_,
               latents_.span().data(),
               zeros(count),
               zeros(count),
               zeros(count),
               zeros(count),
               zeros(first_gradient(shape_, problem.geometry.patches, 0, 0)),
               classes_.data()};
    for (int i = 0; i < threads_; ++i) workers_.push_back({{device, layout_}, {device, "a strip's inputs"}});
    for (int i = 0; i < std::min(kMostParts, ceil_div(problem.batch, kLeastPartPatches)); ++i) {
      network_sums_.emplace_back(device, layout_);
      parts_.push_back({std::vector<float>(static_cast<size_t>(shape_.inputs()) * kInputTaps)});
    }
  }

  void set_controls(const Controls& controls) override { *controls_ = controls; }

  void take_census(float dead_zone, Census& census) override {
    std::vector<Census> of_workers(threads_);
    field::run_pieces(threads_, problem_.geometry.tiles, 16, [&](field::Range tiles, int worker) {
      for (auto tile = static_cast<int>(tiles.first); tile < tiles.end(); ++tile)
        count_tile(arrays_, problem_.geometry.tile(tile), *controls_, dead_zone, of_workers[worker]);
    });
    const auto counts = [](Census& own) {
      return std::span(reinterpret_cast<uint32_t*>(&own), sizeof(own) / sizeof(uint32_t));
    };
    census = {};
    for (Census& own : of_workers)
      std::ranges::transform(counts(census), counts(own), counts(census).begin(), std::plus());
  }

  void draw_values(const Rounding& rounding) override {
    for_all_patches([&](int patch) { draw_patch(arrays_, patch, *controls_, rounding); });
  }

  void run(const Step& step) override {
    for_batch(step,
              [&](const Patch& patch, int part, Worker& worker) { fit_patch(patch, step, part, worker); });
    if (step.latent_rate > 0) {
      for_batch(step, [&](const Patch& patch, int part, Worker& /*worker*/) {
        update_patch(arrays_, patch, *controls_, step, parts_[part].tallies);
      });
    }
    update_network(step);
  }

  Tallies tallies() override {
    Tallies all = {};
    for (const Part& part : parts_) {
      std::ranges::transform(all.squared_errors, part.tallies.squared_errors, all.squared_errors,
                             std::plus());
      std::ranges::transform(all.coarseness, part.tallies.coarseness, all.coarseness, std::plus());
      std::ranges::transform(all.fineness, part.tallies.fineness, all.fineness, std::plus());
    }
    return all;
  }

  LargeArray<int16_t> freeze(float dead_zone) override {
    LargeArray<int16_t> codes(std::ssize(latents_.span()));
    for_all_patches(
        [&](int patch) { freeze_patch(arrays_, patch, *controls_, dead_zone, codes.span().data()); });
    return codes;
  }

  std::vector<unsigned char> classes() override { return classes_; }
  std::vector<float> params() override { return params_; }

 private:
  struct Worker {
    field::Mlp network;
    field::ColumnBuffer inputs;
  };
  struct Part {
    std::vector<float> d_taps;
    Tallies tallies = {};
  };

  template <class Visit>
  void for_all_patches(const Visit& visit) const {
    field::run_pieces(threads_, problem_.geometry.patches, 16, [&](field::Range patches, int /*worker*/) {
      for (auto patch = static_cast<int>(patches.first); patch < patches.end(); ++patch) visit(patch);
    });
  }

  template <class Visit>
  void for_batch(const Step& step, const Visit& visit) {
    const auto parts = static_cast<int>(parts_.size());
    field::run_tasks(threads_, parts, [&](int64_t part, int worker) {
      for (auto i = static_cast<int>(part); i < step.batch.count; i += parts)
        visit(problem_.geometry.patch(step.batch.patch(i, problem_.geometry.patches)), static_cast<int>(part),
              workers_[worker]);
    });
  }

  void fit_patch(const Patch& patch, const Step& step, int part, Worker& worker) {
    const auto values = [&](Cell cell) { return arrays_.values + shape_.first_latent(cell); };
    std::array<const float*, kCorners> coarse = {};
    for (int corner = 0; corner < kCorners; ++corner)
      coarse[corner] = values({kCoarse, patch.ahead(corner), 0});
    Nodes nodes;
    for (int node = 0; node < kPatchNodes; ++node) {
      const int x = node % kNodesAcross, y = node / kNodesAcross;
      fill_node(shape_, coarse, values(patch.node(x, y)), x, y, nodes[node].data());
    }

    const float* taps = &params_[shape_.first_tap()];
    float* d_nodes = arrays_.gradients + first_gradient(shape_, patch.ahead(0), 0, 0);
    std::fill_n(d_nodes, kPatchNodes * shape_.inputs(), 0.0F);
    const field::Columns inputs = worker.inputs.reserve(shape_.inputs(), field::Order::kFirst);
    worker.network.prepare(params_.data(), field::Order::kFirst, true);
    const uint16_t* levels = problem_.targets.of_patch(patch.ahead(0));
    double unreported[kOutputs] = {};
    double* errors = patch.mip.first_patch == 0 ? parts_[part].tallies.squared_errors : unreported;
    for (int strip = 0; strip < kBlocksAcross;
         ++strip, levels += int64_t{kStripTexels} * problem_.targets.stride) {
      filter_strip(shape_, taps, nodes, strip, inputs);
      judge_strip(worker.network.forward(inputs, kStripTexels), problem_.targets, levels, step.error_scale,
                  errors);
      worker.network.backward(&network_sums_[part], true);
      filter_strip_back(shape_, taps, nodes, strip, inputs, parts_[part].d_taps.data(), d_nodes);
    }
  }

  void update_network(const Step& step) {
    field::CpuGradientSums::collect(threads_, network_sums_, param_sums_.data());
    const int first_tap = shape_.first_tap();
    field::run_pieces(threads_, shape_.params(), 1024, [&](field::Range range, int /*worker*/) {
      for (Part& part : parts_) {
        for (int64_t i = std::max<int64_t>(range.first, first_tap); i < range.end(); ++i)
          param_sums_[i] += std::exchange(part.d_taps[i - first_tap], 0.0F);
      }
      for (int64_t i = range.first; i < range.end(); ++i) {
        update_param(params_[i], param_moments_[i].first, param_moments_[i].second,
                     std::exchange(param_sums_[i], 0.0F), i >= first_tap, step);
      }
    });
  }

  TrainingProblem problem_;
  Shape shape_;
  int threads_;
  field::ModelLayout layout_;
  std::unique_ptr<Controls> controls_ = std::make_unique<Controls>();

  std::vector<float> params_;
  std::vector<float> param_sums_;
  std::vector<std::pair<float, float>> param_moments_;

  LargeArray<float> latents_;
  std::vector<unsigned char> classes_;
  std::vector<Buffer<float>> buffers_;
  LatentArrays arrays_ = {};

  std::vector<Worker> workers_;
  std::vector<field::CpuGradientSums> network_sums_;
  std::vector<Part> parts_;
};

}  // namespace

std::unique_ptr<TrainerBackend> make_cpu_trainer(const Device& device, const TrainingProblem& problem,
                                                 Start& start) {
  return std::make_unique<CpuTrainer>(device, problem, start);
}

}  // namespace warpfuse::texture
