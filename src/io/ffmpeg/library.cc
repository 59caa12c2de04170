#include "io/ffmpeg/library.h"

#include <array>
#include <cstdarg>
#include <cstdio>
#include <mutex>
#include <utility>

#include "base/error.h"
#include "io/ffmpeg/version.h"

namespace stagekey::av {
namespace {

struct Complaint {
  const void* sender = nullptr;
  std::array<char, 256> text{};
};

thread_local Complaint last_complaint;

void keep_complaint(void* sender, int level, const char* pattern, va_list arguments) {
  if (level > AV_LOG_ERROR) return;
  last_complaint.sender = sender;
  if (std::vsnprintf(last_complaint.text.data(), last_complaint.text.size(), pattern, arguments) < 0)
    last_complaint = {};
}

}  // namespace

void free_byte_stream(AVIOContext** stream) {
  av_free((*stream)->buffer);
  avio_context_free(stream);
}

Dictionary::Dictionary(const Settings& settings) {
  for (const auto& [key, value] : settings) av_dict_set(&entries_, key.c_str(), value.c_str(), 0);
}

std::string version() { return text("{}, {}", av_version_info(), avcodec_license()); }

void capture_log() {
  static std::once_flag once;
  std::call_once(once, av_log_set_callback, keep_complaint);
}

std::string take_complaint(const void* sender) {
  const Complaint complaint = std::exchange(last_complaint, {});
  if (sender != nullptr && sender != complaint.sender) return {};
  const std::string message = complaint.text.data();
  return message.substr(0, message.find_last_not_of(".\n ") + 1);
}

std::string describe(int code) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> words{};
  av_strerror(code, words.data(), words.size());
  const std::string complaint = take_complaint();
  return complaint.empty() ? words.data() : text("{} ({})", words.data(), complaint);
}

int check(int result, std::string_view action) {
  if (result < 0) fail("cannot {}: {}", action, describe(result));
  return result;
}

CodecPtr find_encoder(const std::string& name) {
  capture_log();
  const AVCodec* codec = avcodec_find_encoder_by_name(name.c_str());
  return CodecPtr(codec != nullptr ? allocated(avcodec_alloc_context3(codec)) : nullptr);
}

CodecPtr require_encoder(const std::string& name) {
  CodecPtr encoder = find_encoder(name);
  if (!encoder) fail("this build of FFmpeg has no {} encoder", name);
  return encoder;
}

}  // namespace stagekey::av
