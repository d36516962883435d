"""`eccbench doctor`."""

import shutil
import textwrap

from eccbench.cli.options import FormatOption
from eccbench.cli.output import Format, print_rows
from eccbench.diagnosis import Finding, findings
from eccbench.errors import EccbenchError


def doctor(form: FormatOption = Format.table) -> None:
    """Check the toolkit, driver, GPUs and counters, and give the remedy for what is missing.

    The exit status is 1 if something is broken that the workflow cannot do without.
    """
    found = [*findings()]
    if form is Format.table:
        width = max(80, shutil.get_terminal_size().columns)
        wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
        for part, status, detail in found:
            wrapper.initial_indent = f"{status:<9}{part:<21}"
            wrapper.subsequent_indent = " " * len(wrapper.initial_indent)
            print(wrapper.fill(detail))
    else:
        print_rows([finding._asdict() for finding in found], Finding._fields, form)
    if broken := [finding.part for finding in found if finding.status == "broken"]:
        raise EccbenchError(f"The workflow cannot run until this is mended: {', '.join(broken)}.")
