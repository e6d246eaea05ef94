#include "ops/review_page.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "expr/escape.h"
#include "formats/base64.h"
#include "ops/review_data.h"

namespace sluice::ops {
namespace {

struct PageFile {
  std::string_view text;
  std::string_view sha256;
};

constexpr PageFile page_html{
#include "review_html.inc"
};
constexpr PageFile page_style{
#include "review_css.inc"
};
constexpr PageFile page_script{
#include "review_js.inc"
};

std::string as_html(std::string_view text) {
  std::string html;
  expr::append_escaped(html, text, expr::Escape::html);
  return html;
}

std::string html_section(std::string_view id, std::string_view heading, std::string_view content) {
  return fmt::format(
      "<section id=\"{0}\" aria-labelledby=\"{0}-heading\">\n<h2 id=\"{0}-heading\">{1}</h2>\n{2}</section>\n", id,
      heading, content);
}

std::string html_list(std::span<const std::string> items) {
  std::string html = "<ul class=\"points\">\n";
  for (const std::string& item : items) html += "<li>" + as_html(item) + "</li>\n";
  return html + "</ul>\n";
}

std::string briefing_html(const Briefing& briefing) {
  std::string html;
  if (!briefing.reasons.empty())
    html += html_section("reasons", briefing.reasons_heading(), html_list(briefing.reasons));
  html += html_section("findings", "What stands out", html_list(briefing.findings()));
  if (briefing.choices.empty()) return html;
  std::string choices;
  for (const auto& [command, effect] : briefing.choices)
    choices += fmt::format("<dt><code>{}</code></dt><dd>{}</dd>\n", as_html(command), as_html(effect));
  return html + html_section("choices", "To decide", "<dl class=\"choices\">\n" + choices + "</dl>\n");
}

std::string counts_html(const Review& review) {
  std::string html;
  for (const Review::Load& load : review.loads()) {
    const ChangeCounts counts = load.changes.count(load.changes.all());
    html += fmt::format("<tr><th scope=\"row\">{}</th>", as_html(load.label));
    for (const uint64_t count : {counts.inserts, counts.updates, counts.deletes, load.baseline})
      html += fmt::format("<td>{}</td>", with_commas(count));
    html += "</tr>\n";
  }
  return html;
}

std::string notices_html(const Review& review, const std::string& filter, size_t most) {
  uint64_t all = 0;
  uint64_t chosen = 0;
  uint64_t shown = 0;
  for (const Review::Load& load : review.loads()) {
    all += load.changes.all().count();
    chosen += load.chosen.count();
    shown += Review::shown(load, most).count();
  }
  std::string html;
  if (!filter.empty()) {
    html += fmt::format(
        "<p class=\"notice\"><strong>This file is filtered</strong> to {} of the {} ({}). The "
        "explanation and the commands cover them all.</p>\n",
        with_commas(chosen), counted(all, "change"), as_html(filter));
  }
  if (shown < chosen) {
    html += fmt::format(
        "<p class=\"notice\"><strong>This file shows only part of the changes:</strong> {} of {}, "
        "which are the first {} of each operation. The explanation covers them all. For others, give "
        "<code>sluice changes</code> a <code>--where</code> or a higher <code>--limit</code>.</p>\n",
        with_commas(shown), with_commas(chosen), with_commas(most));
  }
  return html;
}

}  // namespace

void ReviewPage::write(store::Database& store, const Write& write) const {
  const store::RunRecord& run = briefing.run;
  const size_t limit = most ? *most : most_for_a_page(review);
  std::string status(name_of(run.status));
  std::ranges::replace(status, '_', ' ');
  const std::map<std::string_view, std::string> parts{
      {"title", as_html(fmt::format("{}, run {}", run.job, run.id))},
      {"status", status},
      {"about",
       as_html(fmt::format("Started {}. {} extracted. {}", format_time(run.started, "%Y-%m-%d %H:%M UTC", "UTC"),
                           counted(run.extracted, "record"), briefing.decision()))},
      {"briefing", briefing_html(briefing)},
      {"counts", counts_html(review)},
      {"notices", notices_html(review, filter, limit)},
      {"style", std::string(page_style.text)},
      {"style_hash", formats::base64(page_style.sha256)},
      {"script", std::string(page_script.text)},
      {"script_hash", formats::base64(page_script.sha256)}};

  std::string_view rest = page_html.text;
  for (size_t open = rest.find("{{"); open != std::string_view::npos; open = rest.find("{{")) {
    const size_t close = rest.find("}}", open);
    const std::string_view name = rest.substr(open + 2, close - open - 2);
    write(rest.substr(0, open));
    name == "data" ? write_page_data(store, review, limit, write) : write(parts.at(name));
    rest.remove_prefix(close + 2);
  }
  write(rest);
}

}  // namespace sluice::ops
