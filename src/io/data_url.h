#pragma once

#include <string>
#include <string_view>

namespace stagekey {

// A file as an address that a web page can hold.
std::string data_url(std::string_view media_type, std::string_view bytes);

}  // namespace stagekey
