#include "formats/xml_parser.h"

#include <libxml/parser.h>
#include <libxml/parserInternals.h>

#include <algorithm>
#include <exception>
#include <new>
#include <vector>

#include "base/error.h"

namespace sluice::formats {
namespace {

std::string_view view_of(const xmlChar* text) { return text == nullptr ? "" : reinterpret_cast<const char*>(text); }

std::string_view view_of(const xmlChar* start, const xmlChar* end) {
  return {reinterpret_cast<const char*>(start), static_cast<size_t>(end - start)};
}

/// The library's own messages quote the text.
std::string_view explain(int code) {
  switch (code) {
    case XML_ERR_UNDECLARED_ENTITY:
    case XML_ERR_ENTITYREF_SEMICOL_MISSING:
    case XML_ERR_NAME_REQUIRED:
      return "a name is malformed, or an & starts none of &amp; &lt; &gt; &quot; &apos; and &#NUMBER;";
    case XML_ERR_INVALID_CHAR: return "there is a control character, which XML does not allow";
    case XML_ERR_ATTRIBUTE_REDEFINED: return "a tag has the same attribute twice";
    case XML_ERR_DOCUMENT_END: return "there is more after the end of the root element";
    default: return "look for a missing quote, or for a < or & that is not written &lt; or &amp;";
  }
}

/// One piece being parsed. No exception may pass through the library, so the first is kept until it returns.
class Parse {
 public:
  Parse(const XmlText& piece, const std::string& name, XmlHandler& handler)
      : piece_(piece), name_(name), handler_(handler) {}

  void run() {
    [[maybe_unused]] static const bool is_ready = (xmlInitParser(), true);
    const std::unique_ptr<xmlParserCtxt, decltype(&xmlFreeParserCtxt)> context(
        xmlCreateMemoryParserCtxt(piece_.bytes.data(), static_cast<int>(piece_.bytes.size())), xmlFreeParserCtxt);
    if (!context) throw std::bad_alloc();
    // The splitter has applied our own limits, and has blanked any DTD, so the only entities are the built-in five.
    xmlCtxtUseOptions(context.get(), XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_HUGE);
    *context->sax = callbacks();
    context->userData = this;
    const int status = xmlParseDocument(context.get());
    if (fault_) std::rethrow_exception(fault_);
    if (status != 0 || records_ != piece_.records.size()) fail("{} is not valid XML", name_);
  }

 private:
  template <class Action>
  static void guarded(void* self, Action action) {
    Parse& parse = *static_cast<Parse*>(self);
    try {
      if (!parse.fault_) action(parse);
    } catch (...) {
      parse.fault_ = std::current_exception();
    }
  }

  static xmlSAXHandler callbacks() {
    xmlSAXHandler sax{};
    sax.initialized = XML_SAX2_MAGIC;
    sax.startElementNs = [](void* self, const xmlChar* name, const xmlChar* prefix, const xmlChar* space, int,
                            const xmlChar**, int count, int, const xmlChar** attributes) {
      guarded(self, [&](Parse& parse) { parse.open(name, prefix, space, attributes, count); });
    };
    sax.endElementNs = [](void* self, const xmlChar*, const xmlChar*, const xmlChar*) {
      guarded(self, [](Parse& parse) {
        if (parse.depth_ > 0) parse.handler_.close(--parse.depth_);
      });
    };
    sax.characters = sax.ignorableWhitespace = sax.cdataBlock = [](void* self, const xmlChar* text, int size) {
      guarded(self, [&](Parse& parse) {
        if (parse.depth_ > 0) parse.handler_.text(view_of(text, text + size));
      });
    };
    sax.serror = [](void* self, auto* error) {
      guarded(self, [&](const Parse& parse) {
        if (error->domain == XML_FROM_NAMESPACE && error->level == XML_ERR_ERROR) parse.handler_.note_namespace_fault();
        if (error->level != XML_ERR_FATAL) return;
        fail("{}:{}: this is not valid XML: {}", parse.name_, parse.piece_.first_line + std::max(error->line, 1) - 1,
             explain(error->code));
      });
    };
    return sax;
  }

  void open(const xmlChar* name, const xmlChar* prefix, const xmlChar* space, const xmlChar** attribute, int count) {
    const size_t element = elements_++;
    if (depth_ == 0) {
      if (records_ == piece_.records.size() || piece_.records[records_].element != element) return;
      ++records_;
    }
    attributes_.clear();
    // Each has a name, a prefix, a namespace, and the start and end of its value.
    for (; count > 0; --count, attribute += 5) {
      const bool is_xsi = view_of(attribute[2]) == xsi_namespace || view_of(attribute[1]) == "xsi";
      attributes_.push_back({view_of(attribute[0]), view_of(attribute[3], attribute[4]), is_xsi});
    }
    handler_.note_namespace(view_of(prefix), view_of(space));
    handler_.open(depth_++, view_of(name), attributes_);
  }

  const XmlText& piece_;
  const std::string& name_;
  XmlHandler& handler_;
  std::vector<XmlAttribute> attributes_;
  size_t elements_ = 0;
  size_t records_ = 0;
  size_t depth_ = 0;
  std::exception_ptr fault_;
};

}  // namespace

std::string_view value_of(std::span<const XmlAttribute> attributes, std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &XmlAttribute::name);
  return found == attributes.end() ? "" : found->value;
}

void parse_xml(const XmlText& piece, const TextReader& file, XmlHandler& handler) {
  file.check(piece.bytes.view(), piece.first_line);
  Parse(piece, file.name(), handler).run();
}

bool is_xml_name(const std::string& name) {
  return name.find('\0') == std::string::npos &&
         xmlValidateNCName(reinterpret_cast<const xmlChar*>(name.c_str()), 0) == 0;
}

}  // namespace sluice::formats
