#include "pipeline/matte_job.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>
#include <utility>

#include "base/error.h"
#include "base/log.h"
#include "base/queue.h"
#include "base/stopwatch.h"
#include "frame/convert.h"
#include "pipeline/depth_request.h"

namespace stagekey {
namespace {

// Enough to keep every stage busy, since the codecs queue frames of their own.
constexpr size_t kQueueLength = 1;

struct MattedFrame {
  Frame frame;
  Matte matte;
};

// A pipe or a camera, which can have only one reader.
bool is_live(const std::filesystem::path& input) {
  return input == "-" || is_other(status(input)) || (is_depth_recording(input) && !exists(input));
}

class Run {
 public:
  Run(const MatteJob& job, const JobHooks& hooks, JobStage* stage) : job_(job), hooks_(hooks), stage_(stage) {}

  JobResult run(EngineLoader& engine) {
    if (!job_.input.empty()) check_depth_request(job_);
    InputOptions options = job_.input_options;
    options.read.is_cancelled = [this] { return should_stop(); };
    const std::unique_ptr<Source> source = stage_ ? stage_->open(options) : open_input(job_.input, options);
    source->select(job_.frames);
    const SourceInfo info = source->info();
    Deliverables outputs(job_.outputs, stage_ ? "" : job_.background, info, job_.matte.method != Method::automatic);
    Matter matter(needs_network(job_.matte.method) ? engine.get() : nullptr, job_.matte);
    if (job_.matte.method == Method::automatic) run_up(options, matter);
    {
      const std::jthread reader([&] { run_stage([&] { read_frames(*source); }, [&] { frames_.close(); }); });
      const std::jthread writer([&] { run_stage([&] { write_frames(outputs, info); }, [&] { stop(); }); });
      run_stage([&] { matte_frames(matter); }, [&] { stop(); });
    }
    run_stage([&] { outputs.close(); }, [] {});
    // Ctrl-C also ends a program that feeds standard input, which looks like the end of the clip, or like damage.
    if (is_interrupted()) failure_ = "interrupted";
    if (failure_.empty()) run_stage([&] { outputs.publish(); }, [] {});
    std::vector<SinkReport> reports = outputs.reports();
    if (failure_.empty() && stage_)
      run_stage([&] { std::ranges::move(stage_->finish(), std::back_inserter(reports)); }, [] {});
    JobResult result{written_, clock_.elapsed_ms() / 1000, failure_, reports};
    if (failure_.empty() && info.sound_tracks > 0 && std::ranges::none_of(result.outputs, &SinkReport::sound_tracks)) {
      warn("the input's sound is in no output, since pictures and raw frames cannot hold it");
    }
    return result;
  }

 private:
  bool is_interrupted() const { return hooks_.is_interrupted && hooks_.is_interrupted(); }
  bool should_stop() const { return is_stopping_ || is_interrupted(); }

  // The stages before give up, and those after finish what they were given.
  void stop() {
    is_stopping_ = true;
    frames_.close();
    mattes_.close();
  }

  template <class Work, class Finish>
  void run_stage(const Work& work, const Finish& finish) {
    try {
      work();
    } catch (const std::exception& error) {
      const std::scoped_lock lock(failure_mutex_);
      if (failure_.empty()) failure_ = error.what();
    }
    finish();
  }

  // Lets the matter watch the frames just before a range, so that the range starts as well as it goes on.
  // They come from a second reader, which keeps their sound out of the outputs.
  void run_up(const InputOptions& options, Matter& matter) const {
    constexpr int64_t kRunUpFrames = 8;
    const int64_t end = job_.frames.first;
    if (end == 0 || is_live(job_.input) || is_live(options.depth.pictures)) return;
    const int64_t first = std::max<int64_t>(end - kRunUpFrames, 0);
    const std::unique_ptr<Source> source = open_input(job_.input, options);
    source->select({first, end - 1});
    for (int64_t next = first; next < end && !should_stop(); ++next) {
      const std::optional<Frame> frame = source->read();
      if (!frame) return;
      matter.process(*frame);
    }
  }

  void read_frames(Source& source) {
    // More than 8 bits of output deserve more than 8 bits of alpha.
    const bool wants_deep = std::ranges::any_of(job_.outputs, [](const Deliverable& out) { return out.file.bits > 8; });
    const auto [first, last] = job_.frames;
    int64_t next = first;
    for (; next <= last.value_or(next); ++next) {
      std::optional<Frame> frame = source.read();
      if (!frame) break;
      if (wants_deep) frame->colour = convert(frame->colour, PixelFormat::rgb16);
      if (!frames_.push(std::move(*frame))) return;
    }
    if (next == first) fail("{} has no frame {}", job_.input.string(), first);
    if (last && next <= *last) warn(text("{} ends at frame {}, before frame {}", job_.input.string(), next - 1, *last));
  }

  void matte_frames(Matter& matter) {
    while (std::optional<Frame> frame = frames_.pop()) {
      if (should_stop()) return;
      Matte matte = matter.process(*frame);
      if (!mattes_.push({std::move(*frame), std::move(matte)})) return;
    }
  }

  void write_frames(Deliverables& outputs, const SourceInfo& info) {
    std::optional<int64_t> total = info.frame_count;
    if (job_.frames.last) total = std::min(total.value_or(INT64_MAX) - 1, *job_.frames.last) + 1;
    if (total) *total -= job_.frames.first;
    while (std::optional<MattedFrame> next = mattes_.pop()) {
      const Image composite = stage_ ? stage_->composite(next->frame, next->matte) : Image();
      outputs.write(next->frame, next->matte, composite);
      ++written_;
      if (hooks_.progress) hooks_.progress(written_, total);
    }
  }

  const MatteJob& job_;
  const JobHooks& hooks_;
  JobStage* stage_;
  Stopwatch clock_;
  Queue<Frame> frames_{kQueueLength};
  Queue<MattedFrame> mattes_{kQueueLength};
  std::atomic<bool> is_stopping_ = false;
  std::mutex failure_mutex_;
  std::string failure_;
  int64_t written_ = 0;
};

}  // namespace

JobResult run_matte_job(const MatteJob& job, EngineLoader& engine, const JobHooks& hooks, JobStage* stage) {
  return Run(job, hooks, stage).run(engine);
}

}  // namespace stagekey
