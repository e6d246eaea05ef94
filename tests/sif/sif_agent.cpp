#include "sif_agent.h"

#include "base/random.h"

namespace sluice::test {

std::string inside(const std::string& xml, const std::string& name) {
  const size_t tag = xml.find(fmt::format("<{}>", name));
  if (tag == std::string::npos) return "";
  const size_t start = tag + name.size() + 2;
  return xml.substr(start, xml.find(fmt::format("</{}>", name), start) - start);
}

std::string code_of(const std::string& ack) {
  if (ack.find("<SIF_Status>") < ack.find("<SIF_Error>")) return inside(ack, "SIF_Code");
  return fmt::format("{}/{}", inside(ack, "SIF_Category"), inside(ack, "SIF_Code"));
}

std::string sif_agent(const std::string& name) {
  return fmt::format("[agents.{}]\ntype = 'subscriber'\nlanguage = 'sif'\nbackoff = '20ms'\nmax_backoff = '50ms'\n",
                     name);
}

std::string student_agent(const std::string& name) {
  return sif_agent(name) + "subscribe = ['StudentPersonal']\npublish = ['StudentPersonal']\n";
}

std::string objects(const std::string& name, const std::string& content) {
  return fmt::format("<SIF_Object ObjectName='{}'>{}</SIF_Object>", name, content);
}

std::string student(const std::string& content, char ref_id) {
  return fmt::format("<StudentPersonal RefId='{}'>{}</StudentPersonal>", std::string(32, ref_id), content);
}

std::string SifAgent::compose(const std::string& kind, const std::string& content, const std::string& header) {
  last_id = fmt::format("{:032X}", random_id());
  return fmt::format(
      "<SIF_Message xmlns='{0}' xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance' "
      "Version='{1}'><SIF_{2}><SIF_Header>"
      "<SIF_MsgId>{3}</SIF_MsgId><SIF_Timestamp>2027-01-02T09:00:00-06:00</SIF_Timestamp><SIF_Security>"
      "<SIF_SecureChannel><SIF_AuthenticationLevel>0</SIF_AuthenticationLevel><SIF_EncryptionLevel>{4}"
      "</SIF_EncryptionLevel></SIF_SecureChannel></SIF_Security><SIF_SourceId>{5}</SIF_SourceId>{6}</SIF_Header>{7}"
      "</SIF_{2}></SIF_Message>",
      space, version, kind, last_id, encryption, name, header, content);
}

HttpReply SifAgent::post(const std::string& body) const {
  return HttpClient(zone.url()).post(target, body, http_headers);
}

std::string SifAgent::send(const std::string& kind, const std::string& content, const std::string& header) {
  last_sent = compose(kind, content, header);
  const HttpReply reply = post(last_sent);
  EXPECT_EQ(reply.status, 200) << reply.body;
  last_answer = reply.body;
  EXPECT_EQ(inside(last_answer, "SIF_OriginalMsgId"), last_id);
  return code_of(last_answer);
}

std::string SifAgent::command(const std::string& command, const std::string& content) {
  return send("SystemControl",
              fmt::format("<SIF_SystemControlData><SIF_{0}>{1}</SIF_{0}></SIF_SystemControlData>", command, content));
}

std::string SifAgent::join(const std::string& url, const std::string& properties) {
  const std::string protocol =
      fmt::format("<SIF_Protocol Type='HTTP' Secure='No'><SIF_URL>{}</SIF_URL>{}</SIF_Protocol>", url, properties);
  return send("Register", fmt::format("<SIF_Name>An agent</SIF_Name><SIF_Version>{}</SIF_Version><SIF_MaxBufferSize>{}"
                                      "</SIF_MaxBufferSize><SIF_Mode>{}</SIF_Mode>{}",
                                      version, buffer, url.empty() ? "Pull" : "Push", url.empty() ? "" : protocol));
}

void SifAgent::subscribe(const std::string& url, const std::string& properties) {
  EXPECT_EQ(join(url, properties), "0") << last_answer;
  EXPECT_EQ(send("Subscribe", objects("StudentPersonal")), "0");
}

void SifAgent::provide() {
  EXPECT_EQ(join(), "0");
  EXPECT_EQ(send("Provide", objects("StudentPersonal")), "0");
}

std::string SifAgent::event(const std::string& object, const std::string& action, const std::string& header) {
  return send(
      "Event",
      fmt::format("<SIF_ObjectData><SIF_EventObject ObjectName='StudentPersonal' Action='{}'>{}</SIF_EventObject>"
                  "</SIF_ObjectData>",
                  action, object),
      header);
}

std::string SifAgent::request(const std::string& object, const std::string& header) {
  return send("Request",
              fmt::format("<SIF_Version>{}</SIF_Version><SIF_MaxBufferSize>{}</SIF_MaxBufferSize><SIF_Query>"
                          "<SIF_QueryObject ObjectName='{}'/></SIF_Query>",
                          asked_versions, buffer, object),
              header);
}

std::string SifAgent::respond(const std::string& request_id, const std::string& to, int packet, bool more,
                              const std::string& data) {
  return send("Response",
              fmt::format("<SIF_RequestMsgId>{}</SIF_RequestMsgId><SIF_PacketNumber>{}</SIF_PacketNumber>"
                          "<SIF_MorePackets>{}</SIF_MorePackets><SIF_ObjectData>{}</SIF_ObjectData>",
                          request_id, packet, more ? "Yes" : "No", data),
              fmt::format("<SIF_DestinationId>{}</SIF_DestinationId>", to));
}

std::string SifAgent::pull() {
  const std::string code = command("GetMessage");
  std::string message = inside(last_answer, "SIF_Data");
  EXPECT_EQ(code, message.empty() ? "9" : "0");
  return message;
}

std::string SifAgent::ack_of(const std::string& message, const std::string& outcome) {
  const size_t slash = outcome.find('/');
  const std::string content = slash == std::string::npos
                                  ? fmt::format("<SIF_Status><SIF_Code>{}</SIF_Code></SIF_Status>", outcome)
                                  : fmt::format(
                                        "<SIF_Error><SIF_Category>{}</SIF_Category><SIF_Code>{}</SIF_Code>"
                                        "<SIF_Desc>a private word</SIF_Desc></SIF_Error>",
                                        outcome.substr(0, slash), outcome.substr(slash + 1));
  return compose("Ack", fmt::format("<SIF_OriginalSourceId>{}</SIF_OriginalSourceId><SIF_OriginalMsgId>{}"
                                    "</SIF_OriginalMsgId>{}",
                                    inside(message, "SIF_SourceId"), inside(message, "SIF_MsgId"), content));
}

std::string SifAgent::ack(const std::string& message, const std::string& outcome) {
  return code_of(post(ack_of(message, outcome)).body);
}

std::string SifAgent::take() {
  std::string message = pull();
  if (!message.empty()) {
    EXPECT_EQ(ack(message), "0");
  }
  return message;
}

}  // namespace sluice::test
