"""A real Ollama on loopback, with IBM's granite-4.0-350m, the smallest model that we found to call tools.

Its one file is served under three names, whose templates make Ollama treat it as three kinds of model.
"""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.deployed import fetch
from tests.support.llama import conda_program, converted
from tests.support.ports import free_port
from tests.support.waiting import wait_until

_END = "<|end_of_text|>\n"
# The model's own words for its tools, which it was trained on.
_TOOLS = """{{ if .Tools }}

You are a helpful assistant with access to the following tools. You may call one or more tools to assist with the user \
query.

You are provided with function signatures within <tools></tools> XML tags:
<tools>{{ range .Tools }}
{{ json . }}{{ end }}
</tools>

For each tool call, return a json object with function name and arguments within <tool_call></tool_call> XML tags:
<tool_call>
{"name": <function-name>, "arguments": <args-json-object>}
</tool_call>. If a tool does not exist in the provided list of tools, notify the user that you do not have the ability \
to fulfill the request.{{ end }}"""
_CALLS = """{{ if .ToolCalls }}<tool_call>
{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}
</tool_call>{{ end }}"""
_THOUGHTS = "{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}"


def _template(tools="", calls="", thoughts="", opening=""):
    def turn(role, content):
        return f"<|start_of_role|>{role}<|end_of_role|>{content}{_END}"

    return (
        turn("system", "{{ .System }}" + tools)
        + '{{ range .Messages }}{{ if eq .Role "user" }}'
        + turn("user", "{{ .Content }}")
        + '{{ else if eq .Role "tool" }}'
        + turn("user", "\n<tool_response>\n{{ .Content }}\n</tool_response>")
        + '{{ else if eq .Role "assistant" }}'
        + turn("assistant", thoughts + "{{ .Content }}" + calls)
        + "{{ end }}{{ end }}<|start_of_role|>assistant<|end_of_role|>"
        + opening
    )


TEMPLATES = {
    "with-tools": _template(_TOOLS, _CALLS),
    "without-tools": _template(),
    # The model never closes the tag, so all that it writes is reasoning until thinking is turned off.
    "thinking": _template(thoughts=_THOUGHTS, opening="{{ if .Think }}<think>{{ end }}"),
}


class Ollama:
    def __init__(self):
        self._program = conda_program("ollama", "ollama", "ollama")
        self._weights = converted("ibm-granite/granite-4.0-350m")
        self._host = f"127.0.0.1:{free_port()}"
        self.base_url = f"http://{self._host}/v1"

    def __enter__(self):
        self._folder = TemporaryDirectory()
        home = self._folder.name
        environment = os.environ | {"HOME": home, "OLLAMA_HOST": self._host, "OLLAMA_NO_CLOUD": "1"}
        quiet = {"env": environment, "cwd": home, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._process = subprocess.Popen([self._program, "serve"], **quiet)
        try:
            wait_until(lambda: fetch(f"http://{self._host}/api/version"), 120)
            for name, template in TEMPLATES.items():
                recipe = f'FROM {self._weights}\nPARAMETER num_thread 1\nTEMPLATE """{template}"""\n'
                Path(home, "Modelfile").write_text(recipe)
                subprocess.run([self._program, "create", name], check=True, **quiet)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._process.terminate()
        self._process.wait()
        self._folder.cleanup()
