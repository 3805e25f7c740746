"""The functions' docstrings are true, complete, and what docs/functions.md says."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from hiveplay.functions.documentation import read_doc
from hiveplay.functions.registry import builtins

ROOT = Path(__file__).parents[2]

#: What Hive 3.1.3's SHOW FUNCTIONS lists, less its internal functions.
HIVE_NAMES = """
! != % & * + - / < <= <=> <> = == > >= ^ abs acos add_months aes_decrypt aes_encrypt and array
array_contains ascii asin assert_true atan avg base64 between bin bround case cbrt ceil ceiling
char_length character_length chr coalesce collect_list collect_set concat concat_ws context_ngrams
conv corr cos count covar_pop covar_samp crc32 create_union cume_dist current_database current_date
current_groups current_timestamp current_user date_add date_format date_sub datediff day dayofmonth
dayofweek decode degrees dense_rank div e elt encode exp explode extract_union factorial field
find_in_set first_value floor floor_day floor_hour floor_minute floor_month floor_quarter
floor_second floor_week floor_year format_number from_unixtime from_utc_timestamp get_json_object
get_splits greatest grouping hash hex histogram_numeric hour if in in_file index initcap inline
instr isfalse isnotfalse isnotnull isnottrue isnull istrue java_method json_tuple lag last_day
last_value lcase lead least length levenshtein like likeall likeany ln locate log log10 log2
logged_in_user lower lpad ltrim map map_keys map_values mask mask_first_n mask_hash mask_last_n
mask_show_first_n mask_show_last_n max md5 min minute mod month months_between murmur_hash
named_struct negative next_day ngrams not ntile nullif nvl octet_length or parse_url
parse_url_tuple percent_rank percentile percentile_approx pi pmod posexplode positive pow power
printf quarter radians rand rank reflect reflect2 regexp regexp_extract regexp_replace regr_avgx
regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy repeat replace
replicate_rows reverse rlike round
"""
DOCS = {function.doc: name for name, function in builtins().items()}


def test_every_function_of_hive_is_registered():
    assert set(HIVE_NAMES.split()) - set(builtins()) == set()


def test_every_supported_function_has_a_description_and_an_example():
    docs = {name: read_doc(text) for text, name in DOCS.items() if not text.startswith("Unsupported")}
    assert [name for name, doc in docs.items() if not (doc.description and doc.examples)] == []


def test_every_example_prints_what_it_shows(run):
    wrong = {}
    for text in DOCS:
        for example in read_doc(text).examples:
            printed = run(example.statement)
            if [row.split() for row in printed] != [row.split() for row in example.rows]:
                wrong[example.statement] = printed
    assert wrong == {}


def test_the_reference_page_is_current():
    generator = runpy.run_path(str(ROOT / "tools" / "function_reference.py"))
    if generator["PAGE"].read_text(encoding="utf-8") != generator["page"]():
        pytest.fail("docs/functions.md is out of date. Run: python tools/function_reference.py")


def test_the_index_of_families_is_current():
    program = "import runpy; print(*runpy.run_path('tools/function_reference.py')['index'](), sep='', end='')"
    index = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True).stdout
    if index != (ROOT / "hiveplay" / "functions" / "families.tsv").read_text():
        pytest.fail("families.tsv is out of date. Run: python tools/function_reference.py")
