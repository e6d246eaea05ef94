"""The `ldap` agent against the domain that with-samba provides. SLUICE_PROGRAM names the program."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

DOMAIN = "DC=example,DC=test"
ADMINISTRATOR = "Administrator@example.test"
CA = f"{os.environ['SAMBA_FOLDER']}/ca.pem"

AGENTS = f"""
[agents.files]
type = "files"
root = "."

[agents.ad]
type = "ldap"
url = "ldap://127.0.0.1"
ca = "{CA}"
bind_dn = "{ADMINISTRATOR}"
password = "${{SAMBA_PASSWORD}}"
"""

JOBS = """
[jobs.users]
key = ["id"]
sensitive = ["password"]
safeguard = { enabled = false }
extract = { agent = "files", path = "users.csv" }

[[jobs.users.loads]]
agent = "ad"
columns = ["*", "password"]
dn = "cn={{name}},ou={{unit}},BASE"
object_classes = ["user"]
attributes = { employeeID = "{{id}}", sAMAccountName = "{{id}}", displayName = "{{name}}" }
create_only = { unicodePwd = "{{password}}" }

[jobs.groups]
key = ["group"]
extract = { agent = "files", path = "groups.csv" }
loads = [{ agent = "ad", dn = "cn={{group}},BASE", object_classes = ["group"], attributes = {} }]

[jobs.members]
key = ["group", "id"]
safeguard = { enabled = false }
extract = { agent = "files", path = "members.csv" }
loads = [{ agent = "ad", dn = "cn={{group}},BASE", member = "cn={{name}},ou=a,BASE" }]

[jobs.contacts]
key = ["name"]
extract = { agent = "files", path = "contacts.csv" }
loads = [{ agent = "ad", dn = "cn={{name}},ou=a,BASE", object_classes = ["contact"], attributes = {} }]

[jobs.export]
key = ["objectGUID"]
loads = [{ agent = "files", path = "export.jsonl", write = "full" }]

[jobs.export.extract]
agent = "ad"
base = "DC=example,DC=test"
filter = "(&(objectClass=group)(cn=everyone))"
attributes = ["objectGUID", "objectSid", "member"]
"""


def client(program: str, *words: str, user: str = ADMINISTRATOR, password: str = "", ldif: str = "") -> str | None:
    """The output of one of OpenLDAP's clients, or None if it fails."""
    command = [program, "-x", "-H", "ldaps://127.0.0.1", "-D", user, "-w", password or os.environ["SAMBA_PASSWORD"]]
    environment = os.environ | {"LDAPTLS_CACERT": CA}
    ended = subprocess.run([*command, *words], input=ldif, env=environment, capture_output=True, text=True, check=False)
    return ended.stdout if ended.returncode == 0 else None


def can_bind(login: str, password: str) -> bool:
    return client("ldapsearch", "-s", "base", "-b", "", user=f"{login}@example.test", password=password) is not None


class ActiveDirectory(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.base = f"OU={self.id().rpartition('.')[2][:40]},{DOMAIN}"
        (self.folder / "jobs.toml").write_text(AGENTS + JOBS.replace("BASE", self.base))
        for dn in ("BASE", "ou=a,BASE", "ou=b,BASE"):
            self.apply(f"dn: {dn}\nobjectClass: organizationalUnit\n")

    def apply(self, ldif: str) -> None:
        self.assertIsNotNone(client("ldapmodify", "-a", ldif=ldif.replace("BASE", self.base)))

    def held(self, condition: str, attribute: str) -> list[str]:
        ldif = client("ldapsearch", "-LLL", "-o", "ldif-wrap=no", "-b", self.base, condition, attribute) or ""
        lines = ldif.replace(self.base, "BASE").splitlines()
        return sorted(line.partition(" ")[2] for line in lines if line.startswith(f"{attribute}:"))

    def sluice(self, *words: str, status: int = 0) -> str:
        command = [str(Path(os.environ["SLUICE_PROGRAM"]).resolve()), "--config", ".", *words]
        ended = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(ended.returncode, status, ended.stdout + ended.stderr)
        return ended.stdout + ended.stderr

    def load(self, job: str, *rows: str, status: int = 0) -> str:
        header = {"users": "id,name,unit,password", "groups": "group", "members": "group,id,name", "contacts": "name"}
        (self.folder / f"{job}.csv").write_text("\n".join([header[job], *rows, ""]))
        return self.sluice("run", job, status=status)

    def test_account_is_disabled_and_returns_with_its_other_bits(self) -> None:
        self.load("users", "ann,Ann,a,Fïrst-secret-1")
        self.assertTrue(can_bind("ann", "Fïrst-secret-1"))
        guid = self.held("(employeeID=ann)", "objectGUID")
        self.apply("dn: cn=Ann,ou=a,BASE\nchangetype: modify\nreplace: userAccountControl\nuserAccountControl: 66048\n")
        self.load("users")
        self.assertEqual(self.held("(employeeID=ann)", "userAccountControl"), ["66050"])
        self.assertFalse(can_bind("ann", "Fïrst-secret-1"))
        self.load("users", "ann,Anne,b,Second-secret-2")
        self.assertEqual(self.held("(cn=Anne)", "userAccountControl"), ["66048"])
        self.assertEqual(self.held("(cn=Anne)", "objectGUID"), guid)
        self.assertTrue(can_bind("ann", "Fïrst-secret-1"))

    def test_moves_and_renames_are_followed(self) -> None:
        self.load("users", "jo,Jo,a,")
        self.assertEqual(self.held("(employeeID=jo)", "userAccountControl"), ["512"])
        self.load("users", 'jo,"Lee, Jo",b,')
        self.assertEqual(self.held("(employeeID=jo)", "dn"), [r"CN=Lee\, Jo,OU=b,BASE"])
        self.sluice("drift", "users")
        self.apply("dn: cn=Lee\\, Jo,ou=b,BASE\nchangetype: modrdn\nnewrdn: cn=Moved\ndeleteoldrdn: 1\n")
        self.apply("dn: cn=Moved,ou=b,BASE\nchangetype: modify\ndelete: employeeID\n")
        self.load("users")
        self.assertEqual(self.held("(cn=Moved)", "userAccountControl"), ["514"])

    def test_account_disabled_by_hand_stays_so(self) -> None:
        self.load("users", "di,Di,a,")
        self.apply("dn: cn=Di,ou=a,BASE\nchangetype: modify\nreplace: userAccountControl\nuserAccountControl: 514\n")
        self.load("users", "di,Diana,a,")
        self.sluice("resync", "users")
        self.sluice("drift", "users")
        self.load("users")
        self.load("users", "di,Diana,a,")
        self.assertEqual(self.held("(cn=Diana)", "userAccountControl"), ["514"])

    def test_weak_password_rejects_one_record_and_is_not_shown(self) -> None:
        output = self.load("users", "bob,Bob,a,feeble", "cy,Cy,a,Strong-secret-3", status=4)
        self.assertNotIn("feeble", output)
        self.assertEqual(self.held("(objectClass=user)", "cn"), ["Cy"])

    def test_member_who_is_renamed_as_they_leave_is_removed(self) -> None:
        self.load("users", "ed,Ed,a,", "flo,Flo,a,")
        self.load("groups", "art")
        self.load("members", "art,ed,Ed", "art,flo,Flo")
        self.load("users", "ed,Edward,a,", "flo,Florence,a,")
        self.load("members", "art,flo,Florence")
        self.assertEqual(self.held("(cn=art)", "member"), ["CN=Florence,OU=a,BASE"])

    def test_group_of_1501_is_loaded_and_read_whole_from_the_top_of_the_domain(self) -> None:
        names = [f"m{number}" for number in range(1501)]
        self.load("contacts", *names)
        self.load("groups", "everyone")
        self.load("members", *(f"everyone,{name},{name}" for name in names))
        self.sluice("run", "export")
        group = json.loads((self.folder / "export.jsonl").read_text())
        self.assertEqual(group["member"], sorted(f"CN={name},OU=a,{self.base}" for name in names))
        for form in (f"<GUID={group['objectGUID']}>", f"<SID={group['objectSid']}>"):
            self.assertIn("cn: everyone", client("ldapsearch", "-s", "base", "-b", form, "cn") or "")
