"""A secret is neither saved nor shown, unless a statement asks for it."""

import os
import sys

import pytest

from hiveplay.conf.settings import Settings
from hiveplay.shell.history import open_history

SECRETS = [
    "SET fs.s3a.secret.key=hunter2;",
    "select 1; set a=b; set\n hiveconf:fs.oss.accessKeySecret = a\\;hunter2;",
    "set fs.s3a.bucket.logs.secret.key=hunter2;",
    "set fs.azure.account.key.shop.blob.core.windows.net=hunter2;",
    "set hivevar:db_password=hunter2;",
    "create tabel t (a int) tblproperties ('hive.sql.dbcp.password' = 'hunter2');",
    "create tabel t location 's3a://key:hunter2@bucket/t';",
    "dfs -Dfs.s3a.secret.key=hunter2 -ls /;",
]


def test_the_history_keeps_secrets_out_of_its_file(home):
    harmless = ["set fs.s3a.secret.key=${env:KEY};", "set my.password;", "select * from t where token = 'a';"]
    history, secrets = open_history(Settings()), [*SECRETS, "set fs.s3a.secret.key hunter2;"]
    for entry in secrets + harmless:
        history.append_string(entry)
    assert history.get_strings() == secrets + harmless
    assert list(open_history(Settings()).load_history_strings()) == harmless[::-1]


@pytest.mark.parametrize("statement", SECRETS)
def test_echoes_errors_and_listings_mask_them(cli, statement):
    outcome = cli("-v", stdin=f"{statement}\nset; set -v;")
    assert "*******" in outcome.out and "hunter2" not in outcome.out + outcome.err


def test_a_secret_variable_reaches_no_excerpt_and_no_page(cli, home):
    script = "select nope('${pwd}');\n.page p.html select '${pwd}'"
    outcome = cli("--hivevar", "pwd=hunter2", stdin=script)
    assert "select nope('${pwd}')" in outcome.err and "hunter2" not in outcome.err
    assert not (home / "p.html").exists()


def test_a_transform_script_gets_none_that_hive_hides(cli, write):
    write("env.py", "import os; print(os.getenv('fs_s3a_secret_key'), os.getenv('my_password'))")
    query = f"select transform(1) using '{sys.executable.replace(os.sep, '/')} env.py' as x"
    script = f"set fs.s3a.secret.key=a; set my.password=b; add file env.py; {query}"
    assert cli("-S", "-e", script).lines == ["None b"]


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
def test_only_its_owner_can_read_a_launcher_that_holds_one(cli, home):
    for setting, mode in ("a=b", 0o755), ("fs.s3a.secret.key=a", 0o700):
        cli("--warehouse", "w", "--shims", "bin", "--hiveconf", setting)
        assert (home / "bin" / "hive").stat().st_mode & 0o777 == mode
