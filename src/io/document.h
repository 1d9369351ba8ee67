// Small trees with large binary leaves, in MessagePack or in JSON text.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace warpfuse::io {

inline constexpr int kMaxDocumentDepth = 32;
inline constexpr int kMaxDocumentValues = 1 << 14;
inline constexpr int kMaxDocumentKeyBytes = 128;

using Binary = std::vector<uint8_t>;
using DocumentValue = std::variant<int64_t, double, std::string, Binary>;
/// Each leaf under its path, whose keys and list positions are joined by dots: "optimizer.nested.0.rate".
using Document = std::map<std::string, DocumentValue>;

/// Takes a map in either form; in JSON text a binary leaf is `{"bytes": [...]}`. Leaves out nulls and
/// booleans. Throws FileError if it is damaged or past a limit. Memory grows only with the bytes really
/// there.
Document decode_document(std::string_view bytes);
std::string encode_msgpack(Document&& document);

}  // namespace warpfuse::io
