#include "fuzz/target.h"
#include "zone/change_json.h"
#include "zone/packet_xml.h"
#include "zone/packets.h"
#include "zone/publish.h"
#include "zone/sif/path.h"
#include "zone/sif/received.h"
#include "zone/sif/xml.h"

namespace sluice::fuzz {
namespace {

void read_packet(const std::string& input) {
  zone::MessageParser parser;
  for (const zone::Incoming& message : zone::decode_packet(input).messages) {
    const std::string change = parser.change(message.text).json();
    require(surely([&] { return parser.change(change).json(); }) == change, "a change reads back");
    const std::string as_xml = zone::packet_xml(std::vector{zone::Message{.text = change}}, false);
    surely([&] { return zone::packet_xml_as_json(as_xml); });
  }
}

const Listed packets(
    "packet", read_packet,
    {R"({"messages":[{"id":"a","topic":"t","op":"update","key":{"k":1},"before":{"k":1},"after":{"k":1,"a b":[null,"\u0001"]}}],"more":true})",
     "<messages xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance'><message><topic>t</topic><op>insert</op>"
     "<key><k type='number'>1</k></key><before xsi:nil='true'/><after><k type='number'>1</k>"
     "<field name='a b' type='array'><item>x</item></field></after></message></messages>"});

void read_sif_message(const std::string& input) {
  namespace sif = zone::sif;
  sif::Received message;
  message.read(input);
  surely([&] { return sif::read_xml(message.document.text, sif::Keep::envelope); });
  if (message.body().name == "SIF_Ack") static_cast<void>(sif::AgentAck(message.body()).summary());
}

Texts sif_seeds() {
  const auto message = [](std::string_view kind, std::string_view content) {
    return fmt::format(
        "<SIF_Message xmlns='http://www.sifinfo.org/infrastructure/2.x' Version='2.4'><SIF_{0}><SIF_Header>"
        "<SIF_MsgId>{2:032}</SIF_MsgId><SIF_Timestamp>2027-01-02T09:00:00-06:00</SIF_Timestamp>"
        "<SIF_SourceId>sis</SIF_SourceId></SIF_Header>{1}</SIF_{0}></SIF_Message>",
        kind, content, 1);
  };
  return {
      message("Event",
              "<SIF_ObjectData><SIF_EventObject ObjectName='A' Action='Add'><A "
              "RefId='1'/></SIF_EventObject></SIF_ObjectData>"),
      message("Ack", fmt::format(
                         "<SIF_OriginalSourceId>lms</SIF_OriginalSourceId><SIF_OriginalMsgId>{:032}</SIF_OriginalMsgId>"
                         "<SIF_Status><SIF_Code>1</SIF_Code></SIF_Status>",
                         2))};
}

const Listed sif_messages("sif_message", read_sif_message, sif_seeds());

void read_sif_path(const std::string& input) {
  namespace sif = zone::sif;
  const sif::Path path(utf8(input));
  sif::Element object{.name = "A"};
  path.write(object, "value");
  require(path.read(object) == sif::Path::Value("value"), "a value reads back");
  const std::string written = object.xml();
  surely([&] { return sif::read_xml(written, sif::Keep::all); });
}

const Listed sif_paths("sif_path", read_sif_path, {"Name[@Type='04']/LastName", "A.B/@RefId"});

}  // namespace
}  // namespace sluice::fuzz
