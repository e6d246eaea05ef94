#include "connectors/http/http_origin.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "base/ascii.h"
#include "connectors/arguments.h"
#include "connectors/http/changed_since.h"
#include "connectors/http/fetch.h"
#include "connectors/http/patterns.h"
#include "connectors/http/reply_values.h"
#include "connectors/http/request_text.h"
#include "connectors/run_template.h"
#include "formats/format.h"

namespace sluice::connectors::http {
namespace {

using TemplateValues = std::map<std::string, std::string>;

std::string without_query(const std::string& path) { return path.substr(0, path.find('?')); }

/// "" if only the reply can tell.
std::string format_by_settings(const ExtractSettings& settings, const formats::ReadOptions& options) {
  if (!settings.format.empty()) return settings.format;
  try {
    return formats::FileType::of(without_query(settings.path), "").format->name;
  } catch (const Error&) {
    return settings.paging || !options.records.empty() ? "json" : "";
  }
}

class HttpOrigin final : public Origin {
 public:
  HttpOrigin(config::Section& section, std::shared_ptr<net::Remote> remote)
      : fetch_{.remote = std::move(remote),
               .settings = ExtractSettings::read(section),
               .options = config::read<formats::ReadOptions>(section)},
        arguments_(template_values(section.context().arguments)),
        folder_(section.context().folder) {
    ExtractSettings& settings = fetch_.settings;
    fetch_.name = fmt::format("{} {}", settings.method, settings.path.empty() ? "/" : without_query(settings.path));
    fetch_.options.check(section);
    settings.format = format_by_settings(settings, fetch_.options);
    if (!settings.format.empty()) section.attempt("format", [&] { check_format(section); });
    if (!settings.cursor.empty()) since_.emplace(settings);
    section.attempt("headers", [&] {
      for (const auto& [name, value] : settings.headers) headers_.emplace_back(name, text_pattern(value));
    });
    section.attempt("body", [&] { body_ = pattern_of(std::exchange(settings.body, {}), body_format()); });
    section.attempt("path", [&] {
      path_ = text_pattern(settings.path);
      check_templates();
    });
  }

  [[nodiscard]] bool has_cursor() const override { return !fetch_.settings.cursor.empty(); }
  [[nodiscard]] std::optional<Schema> known_columns() const override { return known_columns_; }

  [[nodiscard]] std::unique_ptr<Source> open(const ExtractRequest& request) const override {
    Fetch fetch = fetch_;
    fetch.stop = request.run.oversight.stop;
    fetch.options.expected_columns = request.expected_columns;
    tables::CursorMark start;
    within(fetch.name, [&] {
      const net::ServerUrl url = fetch.remote->url();
      TemplateValues values = values_for(request.run);
      if (since_) {
        start = since_->start(request, url.origin() + url.path);
        values["cursor"] = since_->text(start);
      }
      fetch.request = render(url, values, [&](const std::string& reference) { return resolve(url, reference); });
    });
    std::unique_ptr<Source> source = fetch.settings.paging ? read_pages(fetch) : download(fetch);
    if (!since_) return source;
    return ChangedSince::track(std::move(source), std::move(start), request.run);
  }

 private:
  using Resolve = std::function<std::string(const std::string& reference)>;

  void check_format(config::Section& section) {
    const auto type = formats::FileType::of("", fetch_.settings.format);
    type.report_foreign_settings(section);
    known_columns_ = type.known_columns(fetch_.options);
    if (fetch_.settings.paging && type.format->name != "json")
      section.report("paging", fmt::format("`paging` is for JSON, and the format is {}", type.format->name));
  }

  [[nodiscard]] std::optional<Format> declared() const {
    return declared_format(fetch_.settings.headers, fetch_.remote->settings);
  }
  [[nodiscard]] Format body_format() const { return declared().value_or(Format::json); }

  void check_templates() const {
    TemplateValues values = values_for({.job = "job", .id = "run"});
    if (has_cursor()) values["cursor"];
    // A parameter may get its value only with the run.
    for (auto& entry : values) entry.second = "x";
    const net::ClientRequest sample = render({}, values, [](const std::string&) { return "x"; });
    if (body_ && body_format() == Format::json && !is_json(sample.body))
      fail("`body` is not valid JSON. If it is not meant to be, set a `Content-Type` in `headers`.");
    const auto uses_cursor = [](const expr::Template& pattern) {
      return std::ranges::count(pattern.names(), "cursor") > 0;
    };
    if (has_cursor() && !uses_cursor(path_) && !(body_ && uses_cursor(*body_)) &&
        std::ranges::none_of(headers_, uses_cursor, &Header::second))
      fail(R"(`cursor` needs {{{{cursor}}}} in `path`, as in "/users?changed_since={{{{cursor}}}}")");
  }

  [[nodiscard]] TemplateValues values_for(const RunInfo& run) const {
    TemplateValues values = arguments_;
    values.merge(template_values(run, ""));
    return values;
  }

  [[nodiscard]] std::string resolve(const net::ServerUrl& url, const std::string& reference) const {
    fetch_.remote->settings.check_is_private(url);
    std::string value = config::Text("${" + reference + "}", folder_).resolve();
    net::hide_if_distinctive(value);
    return value;
  }

  [[nodiscard]] net::ClientRequest render(const net::ServerUrl& url, TemplateValues values, const Resolve& read) const {
    const auto bind = [&](const expr::Template& pattern) {
      for (const std::string& name : pattern.names()) {
        if (name.starts_with('$')) values[name] = read(name.substr(1));
      }
      pattern.check_names(values);
      return RecordTemplate(pattern, {}, values);
    };
    const Batch no_columns(1);
    net::ClientRequest request{
        .method = fetch_.settings.method, .url = url.text(render_target(bind(path_), no_columns, 0)), .is_read = true};
    if (body_) request.body = render_body(bind(*body_), body_format(), no_columns, 0);
    if (body_ && !declared()) request.headers.emplace_back("Content-Type", content_type_of(Format::json));
    for (const auto& [name, pattern] : headers_)
      request.headers.emplace_back(name, bind(pattern).render(no_columns, 0, expr::Escape::header));
    const bool has_accept = std::ranges::any_of(
        fetch_.remote->settings.headers, [](const auto& header) { return ascii_lower(header.first) == "accept"; });
    if (fetch_.settings.format == "json" && !has_accept)
      request.headers.emplace_back("Accept", "application/json, */*;q=0.5");
    return request;
  }

  using Header = std::pair<std::string, expr::Template>;

  Fetch fetch_;
  TemplateValues arguments_;
  std::string folder_;
  expr::Template path_;
  std::optional<expr::Template> body_;
  std::vector<Header> headers_;
  std::optional<ChangedSince> since_;
  std::optional<Schema> known_columns_;
};

}  // namespace

std::unique_ptr<Origin> read_origin(config::Section& section, std::shared_ptr<net::Remote> remote) {
  return std::make_unique<HttpOrigin>(section, std::move(remote));
}

}  // namespace sluice::connectors::http
