#include "zone/sif/objects.h"

#include <algorithm>
#include <map>
#include <vector>

#include "base/text.h"
#include "formats/xml_parser.h"
#include "zone/sif/protocol.h"

namespace sluice::zone::sif {
namespace {

constexpr std::string_view usual_objects =
    "AccountingPeriod ActivityProvider Assessment AssessmentAdministration AssessmentForm AssessmentItem "
    "AssessmentPackage AssessmentRegistration AssessmentSubTest AttendanceCodeInfo Authentication BellSchedule "
    "BusEquipment BusInfo BusPositionInfo BusRouteDetail BusRouteInfo BusStopInfo CalendarDate CalendarSummary "
    "CurriculumStructure DisciplineIncident EmployeeAssignment EmployeeContract EmployeeCredential EmployeePersonal "
    "EmploymentRecord FinancialAccount FinancialTransaction FiscalYear FoodserviceItem FoodserviceMealPrices "
    "FoodserviceSales FoodserviceTransaction GradingAssignment GradingAssignmentScore GradingCategory Identity "
    "LEAInfo LearnerPersonal LearnerSchoolEnrolment LearningResource LearningStandardDocument LearningStandardItem "
    "Lesson LibraryPatronStatus LocationInfo MarkInfo MarkValueInfo Payment Purchasing ReportAuthorityInfo "
    "ReportManifest RoomInfo RoomType SIF_LogEntry SIF_ReportObject SchoolCourseInfo SchoolInfo SectionInfo "
    "SectionMarkInfo StaffAssignment StaffMeal StaffPersonal StudentAcademicRecord StudentAttendanceSummary "
    "StudentContact StudentContactPersonal StudentContactRelationship StudentDailyAttendance StudentDemographicRecord "
    "StudentLEARelationship StudentLocator StudentMeal StudentParticipation StudentPeriodAttendance StudentPersonal "
    "StudentPicture StudentPlacement StudentRecordExchange StudentSchoolEnrollment StudentScoreSet "
    "StudentSectionEnrollment StudentSectionMarks StudentSnapshot StudentSpecialEducationRecord StudentTransportInfo "
    "TeachingGroup TermInfo TestAccommodation TimeTable TimeTableCell TimeTableSubject VendorInfo WorkforcePersonal";

Topics configured_topics(const Config& config) {
  Topics topics;
  for (const auto& [name, agent] : config.subscribers) {
    for (const Subscription& each : agent.subscribe) topics.insert(each.topic);
    for (const PublishRight& each : agent.publish) topics.insert(each.topic);
    for (const auto* list : {&agent.provide, &agent.request, &agent.respond}) topics.insert(list->begin(), list->end());
  }
  for (const auto& [queue, topic] : config.consumers) topics.insert(topic);
  return topics;
}

bool is_known_context(const Config& config, const std::string& context) {
  return context == default_context || std::ranges::any_of(configured_topics(config), [&](const std::string& topic) {
           return context_of(topic) == context;
         });
}

}  // namespace

std::string object_of(std::string_view topic) { return std::string(topic.substr(0, topic.find(':'))); }

std::string context_of(std::string_view topic) {
  const size_t colon = topic.find(':');
  return std::string(colon == std::string_view::npos ? default_context : topic.substr(colon + 1));
}

bool is_object_topic(std::string_view topic) {
  const std::string object = object_of(topic);
  const std::string context = context_of(topic);
  return is_topic_name(topic) && formats::is_xml_name(object) && !context.empty() &&
         std::max(object.size(), context.size()) <= most_name_bytes && (context != default_context || object == topic);
}

std::string topic_for(const Config& config, const std::string& object, const std::string& context, Code if_bad) {
  if (object_of(object) != object || !is_object_topic(object))
    refuse(if_bad, "{} cannot name an object", quoted_value(object));
  std::string topic = context == default_context ? object : fmt::format("{}:{}", object, context);
  if (!is_object_topic(topic) || !is_known_context(config, context))
    refuse(unsupported_context, "this zone has no context {}", quoted_value(context));
  return topic;
}

ObjectList read_objects(const Config& config, const Element& list, Code if_bad) {
  constexpr size_t most_topics = 1000;
  ObjectList objects;
  size_t count = 0;
  for (const Element& object : list.children) {
    if (object.name != "SIF_Object") continue;
    std::vector<std::string> contexts;
    if (const Element* listed = object.find("SIF_Contexts")) contexts = listed->texts_of("SIF_Context");
    if (contexts.empty()) contexts.emplace_back(default_context);
    count += contexts.size();
    if (count > most_topics) refuse(invalid, "{} names more than {}", list.name, counted(most_topics, "object"));
    const std::string support = object.text_of("SIF_ExtendedQuerySupport");
    for (const std::string& context : contexts) {
      const std::string topic = topic_for(config, object.need_attribute("ObjectName"), context, if_bad);
      objects.topics.insert(topic);
      if (support == "true" || support == "1") objects.extended.insert(topic);
    }
  }
  return objects;
}

std::string objects_xml(const Topics& topics, const Topics* extended) {
  std::map<std::string, std::vector<std::string>> contexts;
  for (const std::string& topic : topics) contexts[object_of(topic)].push_back(context_of(topic));
  std::string xml;
  for (const auto& entry : contexts) {
    std::string content;
    if (extended != nullptr) {
      const bool has_support = std::ranges::count(*extended, entry.first, object_of) != 0;
      content = leaf("SIF_ExtendedQuerySupport", has_support ? "true" : "false");
    }
    xml += tag("SIF_Object", content + contexts_xml(entry.second), fmt::format(R"( ObjectName="{}")", entry.first));
  }
  return xml;
}

Topics known_topics(const Config& config) {
  Topics topics = configured_topics(config);
  for (std::string& object : split(usual_objects, ' ')) topics.insert(std::move(object));
  std::erase_if(topics, [](const std::string& topic) { return !is_object_topic(topic); });
  return topics;
}

}  // namespace sluice::zone::sif
