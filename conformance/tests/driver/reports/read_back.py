"""`read_back.py FILE SCHEMA` validates a SARIF file and prints it, or prints the test cases of a JUnit file as JSON."""

import json
import sys
from pathlib import Path

import jsonschema
import junitparser

file, schema = map(Path, sys.argv[1:])
if file.suffix == ".sarif":
    formats = jsonschema.FormatChecker(["uri", "uri-reference"])
    jsonschema.validate(json.loads(file.read_bytes()), json.loads(schema.read_bytes()), format_checker=formats)
    print(file.read_text())
else:
    cases = []
    for suite in junitparser.JUnitXml.fromfile(str(file)):
        for case in suite:
            outcome = " ".join(type(result).__name__.lower() for result in case.result) or "passed"
            text = "".join(result.text or result.message or "" for result in case.result)
            cases.append({"name": case.name, "outcome": outcome, "text": text})
    print(json.dumps(cases))
