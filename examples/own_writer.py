"""Your own agent behind Reticent's decisions, reply policy and delivery.

In `reticent.toml`, under `[llm]`, set `writer = "own_writer:Agent"`, and start `reticent run` in this folder with
MODEL, OPENAI_API_KEY and, unless it is OpenAI's, OPENAI_BASE_URL in the environment.
"""

import os

from openai import AsyncOpenAI, omit

from reticent import ReplyRequest


class Agent:
    def __init__(self) -> None:
        self._llm = AsyncOpenAI()

    async def write(self, request: ReplyRequest) -> str:
        for _ in range(3):
            # The messages hold the persona, the chat, the question and the results of the tools so far.
            completion = await self._llm.chat.completions.create(
                model=os.environ["MODEL"], messages=request.messages, tools=request.tools.schemas or omit
            )
            if usage := completion.usage:
                request.meter.spent(usage.prompt_tokens, usage.completion_tokens)
            message = completion.choices[0].message
            if not message.tool_calls:
                return message.content or ""
            for call in message.tool_calls:
                if call.type == "function":
                    await request.tools.call(call.function.name, call.function.arguments)
        return "NO_REPLY"

    async def close(self) -> None:
        await self._llm.close()
