#include "io/data_url.h"

#include <openssl/evp.h>

#include "base/error.h"

namespace stagekey {

std::string data_url(std::string_view media_type, std::string_view bytes) {
  std::string digits((bytes.size() + 2) / 3 * 4 + 1, '\0');
  digits.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(digits.data()),
                                reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size())));
  return text("data:{};base64,{}", media_type, digits);
}

}  // namespace stagekey
