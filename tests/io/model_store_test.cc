#include "io/model_store.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <latch>
#include <thread>
#include <utility>

#include "support/errors.h"
#include "support/temp_folder.h"

namespace stagekey {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;

// The million-letter test vector of FIPS 180.
const std::string kContent(1'000'000, 'a');
constexpr const char* kContentHash = "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0";

std::string response(const std::string& status, const std::string& body, const std::string& headers = "") {
  return text("HTTP/1.1 {}\r\nConnection: close\r\nContent-Length: {}\r\n{}\r\n{}", status, body.size(), headers, body);
}

// Gives every request on a loopback port the same reply.
class LoopbackServer {
 public:
  explicit LoopbackServer(std::string reply) : reply_(std::move(reply)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    if (bind(listener_, generic, size) != 0 || listen(listener_, 8) != 0 ||
        getsockname(listener_, generic, &size) != 0) {
      fail("cannot listen on loopback");
    }
    url_ = text("http://127.0.0.1:{}/model.pth", ntohs(address.sin_port));
    thread_ = std::thread([this] { serve(); });
  }

  ~LoopbackServer() {
    shutdown(listener_, SHUT_RDWR);
    thread_.join();
    close(listener_);
  }

  const std::string& url() const { return url_; }
  int requests() const { return requests_; }

 private:
  void serve() {
    for (int client = 0; (client = accept(listener_, nullptr, nullptr)) >= 0; close(client)) {
      std::array<char, 4096> request{};
      if (recv(client, request.data(), request.size(), 0) <= 0) continue;
      ++requests_;
      for (std::string_view rest = reply_; !rest.empty();) {
        const ssize_t sent = send(client, rest.data(), rest.size(), MSG_NOSIGNAL);
        rest.remove_prefix(sent < 0 ? rest.size() : sent);
      }
    }
  }

  std::string reply_;
  std::string url_;
  int listener_ = socket(AF_INET, SOCK_STREAM, 0);
  std::atomic<int> requests_ = 0;
  std::thread thread_;
};

class ModelStore : public ::testing::Test {
 protected:
  void SetUp() override { setenv("no_proxy", "127.0.0.1", 1); }

  fs::path file() const { return folder / "models/model.pth"; }

  fs::path fetch(const LoopbackServer& server, const DownloadProgress& progress = {}) const {
    return fetch_model({file(), RemoteFile{server.url(), std::ssize(kContent), kContentHash}}, progress);
  }

  ptrdiff_t files_kept() const { return std::distance(fs::directory_iterator(file().parent_path()), {}); }

  test::TempFolder folder;
};

// Sets a variable for one test.
class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_(name) {
    if (const char* old = getenv(name)) old_ = old;
    setenv(name, value.c_str(), 1);
  }
  ~Variable() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};

TEST_F(ModelStore, NamesLieInTheUsersCache) {
  const Variable model("STAGEKEY_MODEL", "");
  const Variable home("HOME", "/home/user");
  const Variable no_cache("XDG_CACHE_HOME", "");
  EXPECT_EQ(locate_model("").file, "/home/user/.cache/stagekey/models/rvm_mobilenetv3.pth");
  const Variable cache("XDG_CACHE_HOME", "/cache");
  const ModelLocation resnet = locate_model("resnet50");
  EXPECT_EQ(resnet.file, "/cache/stagekey/models/rvm_resnet50.pth");
  EXPECT_THAT(resnet.release.value().url, ::testing::EndsWith("/v1.0.0/rvm_resnet50.pth"));
}

TEST_F(ModelStore, AnArgumentOverrulesTheVariable) {
  const fs::path first = folder.write("first.pth", "1");
  const fs::path second = folder.write("second.pth", "2");
  const Variable model("STAGEKEY_MODEL", first.string());
  EXPECT_EQ(find_model("", {}), first);
  EXPECT_EQ(find_model(second.string(), {}), second);
}

TEST_F(ModelStore, AnUnknownNameListsTheKnownOnes) {
  EXPECT_ERROR(find_model("resnet", {}), "mobilenetv3 and resnet50");
}

TEST_F(ModelStore, DownloadsOnceThroughARedirectWithProgress) {
  const LoopbackServer storage(response("200 OK", kContent));
  const LoopbackServer front(response("302 Found", "moved", "Location: " + storage.url() + "\r\n"));
  std::vector<int64_t> counts;
  const auto progress = [&](int64_t done, int64_t total) {
    EXPECT_EQ(total, std::ssize(kContent));
    EXPECT_FALSE(fs::exists(file()));
    counts.push_back(done);
  };
  EXPECT_TRUE(test::read_file(fetch(front, progress)) == kContent);
  EXPECT_TRUE(std::ranges::is_sorted(counts));
  EXPECT_EQ(counts.back(), std::ssize(kContent));
  EXPECT_EQ(fetch(front), file());
  EXPECT_EQ(front.requests(), 1);
  EXPECT_EQ(files_kept(), 1);
}

TEST_F(ModelStore, AFailedDownloadKeepsNothingAndSaysWhatToFetch) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "Empty reply"},
      {response("404 Not Found", "no"), "404"},
      {response("200 OK", kContent).substr(0, 5000), "bytes missing"},
      {response("200 OK", std::string(kContent.size(), 'b')), "SHA-256"},
      {response("200 OK", kContent + "a"), "more than the expected"},
  };
  for (const auto& [reply, cause] : cases) {
    const LoopbackServer server(reply);
    EXPECT_THAT([&] { fetch(server); }, ::testing::ThrowsMessage<Error>(AllOf(HasSubstr(cause), HasSubstr(server.url()),
                                                                              HasSubstr(file().string()))));
    EXPECT_EQ(files_kept(), 0) << cause;
  }
}

TEST_F(ModelStore, AnUnwritableCacheIsNamed) {
  const LoopbackServer server(response("200 OK", kContent));
  folder.write("models", "a file where the folder should be");
  EXPECT_ERROR(fetch(server), "cannot be written");
}

TEST_F(ModelStore, ProgressCancelsByThrowing) {
  const LoopbackServer server(response("200 OK", kContent));
  EXPECT_ERROR(fetch(server, [](int64_t, int64_t) { fail("stopped"); }), "stopped");
  EXPECT_EQ(files_kept(), 0);
}

TEST_F(ModelStore, TwoDownloadsAtOnceBothSucceed) {
  const LoopbackServer server(response("200 OK", kContent));
  std::latch both_started(2);
  const auto fetch_and_check = [&] {
    bool started = false;
    const auto meet = [&](int64_t, int64_t) {
      if (!std::exchange(started, true)) both_started.arrive_and_wait();
    };
    EXPECT_TRUE(test::read_file(fetch(server, meet)) == kContent);
  };
  std::thread other(fetch_and_check);
  fetch_and_check();
  other.join();
  EXPECT_EQ(server.requests(), 2);
  EXPECT_EQ(files_kept(), 1);
}

TEST_F(ModelStore, RemovesOnlyAbandonedParts) {
  const LoopbackServer server(response("200 OK", kContent));
  fs::create_directory(file().parent_path());
  const fs::path live = folder.write("models/model.pth.part-1", "a");
  const fs::path abandoned = folder.write("models/model.pth.part-2", "a");
  fs::last_write_time(abandoned, fs::last_write_time(abandoned) - std::chrono::hours(2));
  fetch(server);
  EXPECT_TRUE(fs::exists(live));
  EXPECT_FALSE(fs::exists(abandoned));
}

}  // namespace
}  // namespace stagekey
