"""The wire protocols as the real services speak them, with what they reject."""

import json
import re
from copy import deepcopy


class RejectedError(Exception):
    pass


def require(valid, problem):
    if not valid:
        raise RejectedError(problem)


def tools_of(body):
    require(body.get("tools") != [], "an empty list of tools")
    return body.get("tools", [])


def check_tool(name, schema, *, is_chat=False):
    require(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name), "bad tool name")
    require(schema["type"] == "object" and schema["additionalProperties"] is False, "open schema")
    if is_chat and not schema["properties"]:
        require("required" not in schema, "Groq refuses an empty list of required fields")
    else:
        require(sorted(schema["required"]) == sorted(schema["properties"]), "optional field")
    for field in schema["properties"].values():
        require(field["type"] in ("string", "integer"), "nested schema")
        require(set(field) <= {"type", "enum", "description"}, "unsupported keyword")


def check_call(call_id, name, arguments):
    require(call_id and re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name), "bad call id or name")
    try:
        require(isinstance(json.loads(arguments), dict), "arguments are not an object")
    except ValueError as error:
        raise RejectedError("arguments are not JSON") from error


def check_answers(flow):
    """`flow` has ("call", id), ("result", id) and ("other", None), in the order sent."""
    waiting, seen = [], set()
    for kind, call_id in [*flow, ("other", None)]:
        if kind == "call":
            require(call_id not in seen, "duplicate call id")
            seen.add(call_id)
            waiting.append(call_id)
        elif kind == "result":
            require(call_id in waiting, "a result without its call")
            waiting.remove(call_id)
        else:
            require(not waiting, "a call without its result")


def text_of(content):
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content)
    return content or ""


def as_text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


class Protocol:
    """`sign(prefix)` gives a token that is valid only after that very history."""

    def __init__(self, sign, demands_reasoning):
        self.sign = sign
        self.demands_reasoning = demands_reasoning

    def check_signature(self, signature, prefix):
        require(signature == self.sign(prefix), "reasoning is missing, or the history was edited")


class Chat(Protocol):
    def check(self, body):
        messages, flow = body["messages"], []
        require(
            messages[0]["role"] == "system" and messages[-1]["role"] != "assistant", "bad roles"
        )
        for tool in tools_of(body):
            check_tool(tool["function"]["name"], tool["function"]["parameters"], is_chat=True)
        for index, message in enumerate(messages):
            calls = message.get("tool_calls", [])
            require(text_of(message.get("content")).strip() or calls, "an empty message")
            require(calls or "tool_calls" not in message, "an empty list of calls")
            is_result, previous = message["role"] == "tool", messages[index - 1]["role"]
            if message["role"] == "user":
                require(previous in ("system", "assistant"), "roles do not alternate")
            flow.append(("result", message["tool_call_id"]) if is_result else ("other", None))
            for call in calls:
                check_call(call["id"], call["function"]["name"], call["function"]["arguments"])
                flow.append(("call", call["id"]))
            if calls and self.demands_reasoning:
                require("reasoning_content" in message, "reasoning_content was not sent back")
                (detail,) = message["reasoning_details"]
                self.check_signature(detail["data"], self.prefix(body, messages[:index]))
        check_answers(flow)

    def prefix(self, body, messages):
        """A schema means the same with an empty `required` as without one."""
        tools = deepcopy(tools_of(body))
        for tool in tools:
            tool["function"]["parameters"].setdefault("required", [])
        return [tools, messages]

    def read(self, body):
        messages = body["messages"]
        return text_of(messages[1]["content"]), sum(m["role"] == "assistant" for m in messages)

    def reply(self, body, calls, text=None, stop=None):
        signature = self.sign(self.prefix(body, body["messages"]))
        message = {
            "role": "assistant",
            "content": text,
            "reasoning_content": "A thought.",
            "reasoning_details": [{"type": "reasoning.encrypted", "data": signature}],
            "tool_calls": [
                {
                    "id": f"c{signature}{i}",
                    "type": "function",
                    "function": {"name": name, "arguments": as_text(arguments)},
                }
                for i, (name, arguments) in enumerate(calls)
            ],
        }
        finish = {"cut_off": "length", "declined": "content_filter", None: "tool_calls"}[stop]
        return {
            "id": "1", "object": "chat.completion", "created": 1, "model": body["model"],
            "choices": [{"index": 0, "finish_reason": finish, "message": message}],
            "usage": {
                "prompt_tokens": 3000, "completion_tokens": 200, "total_tokens": 3200,
                "prompt_tokens_details": {"cached_tokens": 2000, "cache_write_tokens": 400},
                "completion_tokens_details": {"reasoning_tokens": 150},
            },
        }  # fmt: skip


class Responses(Protocol):
    def check(self, body):
        items, flow = body["input"], []
        require(body["store"] is False and body["prompt_cache_key"], "stored, or not cached")
        for tool in tools_of(body):
            require(tool["strict"], "not strict")
            check_tool(tool["name"], tool["parameters"])
        for index, item in enumerate(items):
            kind, previous = item.get("type", "user"), items[index - 1].get("type")
            if kind in ("function_call", "message") and self.demands_reasoning:
                require(
                    previous in ("reasoning", "message", "function_call"), "reasoning is missing"
                )
            if kind == "function_call":
                check_call(item["call_id"], item["name"], item["arguments"])
                flow.append(("call", item["call_id"]))
            elif kind == "function_call_output":
                require(item["output"], "an empty result")
                flow.append(("result", item["call_id"]))
            elif kind == "reasoning":
                following = items[index + 1 : index + 2]
                require(
                    following and following[0].get("type") in ("message", "function_call"),
                    "lone reasoning",
                )
                require(
                    set(item) == {"type", "id", "summary", "encrypted_content"}, "unknown field"
                )
                self.check_signature(item["encrypted_content"], self.prefix(body, items[:index]))
                flow.append(("other", None))
            else:
                require(text_of(item["content"]).strip(), "an empty message")
                require(kind == "user" or item["phase"], "phase was not sent back")
                flow.append(("other", None))
        check_answers(flow)

    def prefix(self, body, items):
        return [body["instructions"], tools_of(body), items]

    def read(self, body):
        items = body["input"]
        return items[0]["content"], sum(item.get("type") == "reasoning" for item in items)

    def reply(self, body, calls, text=None, stop=None):
        signature = self.sign(self.prefix(body, body["input"]))
        summary = [{"type": "summary_text", "text": "A thought."}]
        output = [
            {"type": "reasoning", "id": "rs", "summary": summary, "encrypted_content": signature}
        ]
        if text is not None:
            content = [{"type": "output_text", "text": text, "annotations": []}]
            output.append(
                {"type": "message", "role": "assistant", "phase": "commentary", "content": content}
            )
        output += [
            {
                "type": "function_call",
                "call_id": f"c{signature}{i}",
                "name": name,
                "arguments": as_text(arguments),
            }
            for i, (name, arguments) in enumerate(calls)
        ]
        reason = {"cut_off": "max_output_tokens", "declined": "content_filter", None: None}[stop]
        return {
            "id": "1", "object": "response", "model": body["model"], "output": output,
            "status": "incomplete" if stop else "completed",
            "incomplete_details": stop and {"reason": reason},
            "usage": {
                "input_tokens": 3000, "output_tokens": 200, "total_tokens": 3200,
                "input_tokens_details": {"cached_tokens": 2000, "cache_write_tokens": 400},
                "output_tokens_details": {"reasoning_tokens": 150},
            },
        }  # fmt: skip


def without_cache_marks(value):
    if isinstance(value, dict):
        return {k: without_cache_marks(v) for k, v in value.items() if k != "cache_control"}
    return [without_cache_marks(each) for each in value] if isinstance(value, list) else value


class Messages(Protocol):
    def check(self, body):
        messages, flow = body["messages"], []
        require(body["max_tokens"] and messages[0]["role"] == "user", "bad request")
        require(1 <= json.dumps(body).count('"cache_control"') <= 4, "not cached")
        for tool in tools_of(body):
            check_tool(tool["name"], tool["input_schema"])
        for index, message in enumerate(messages):
            blocks = message["content"]
            require(blocks, "an empty message")
            if message["role"] == "assistant" and self.demands_reasoning:
                require(blocks[0]["type"] == "thinking", "thinking was not sent back")
                require(blocks[-1]["type"] != "thinking", "a message ends in thinking")
                self.check_signature(blocks[0]["signature"], self.prefix(body, messages[:index]))
            for block in blocks:
                if block["type"] == "tool_use":
                    check_call(block["id"], block["name"], json.dumps(block["input"]))
                    flow.append(("call", block["id"]))
                elif block["type"] == "tool_result":
                    require(messages[index - 1]["role"] == "assistant", "results are split")
                    flow.append(("result", block["tool_use_id"]))
                else:
                    require(block["type"] != "text" or block["text"].strip(), "an empty text block")
                    if block is blocks[0] or message["role"] == "user":  # thinking may part calls
                        flow.append(("other", None))
        check_answers(flow)

    def prefix(self, body, messages):
        return without_cache_marks([body["system"], tools_of(body), messages])

    def read(self, body):
        messages = body["messages"]
        return text_of(messages[0]["content"]), sum(m["role"] == "assistant" for m in messages)

    def reply(self, body, calls, text=None, stop=None):
        signature = self.sign(self.prefix(body, body["messages"]))
        content = [{"type": "thinking", "thinking": "A thought.", "signature": signature}]
        content += [] if text is None else [{"type": "text", "text": text}]
        content += [
            {"type": "tool_use", "id": f"c{signature}{i}", "name": name, "input": arguments}
            for i, (name, arguments) in enumerate(calls)
        ]
        usual = "tool_use" if calls else "end_turn"
        return {
            "id": "1",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": content,
            "stop_reason": {"cut_off": "max_tokens", "declined": "refusal", None: usual}.get(
                stop, stop
            ),
            "usage": {
                "input_tokens": 600,
                "cache_read_input_tokens": 2000,
                "cache_creation_input_tokens": 400,
                "output_tokens": 200,
                "output_tokens_details": {"thinking_tokens": 150},
            },
        }


class Gemini(Protocol):
    def check(self, body):
        contents = body["contents"]
        for index, content in enumerate(contents):
            require(content["parts"], "an empty message")
            calls = [
                part
                for part in content["parts"]
                if "function_call" in part or "functionCall" in part
            ]
            if calls:
                self.check_signature(calls[0].get("thoughtSignature"), contents[:index])
                results = json.dumps(contents[index + 1 : index + 2])
                answered = results.count('"function_response"') + results.count(
                    '"functionResponse"'
                )
                require(answered == len(calls), "a call without its result")

    def read(self, body):
        contents = body["contents"]
        return contents[0]["parts"][0]["text"], sum(each["role"] == "model" for each in contents)

    def reply(self, body, calls, text=None, stop=None):
        parts = [{"functionCall": {"name": name, "args": arguments}} for name, arguments in calls]
        if parts:
            parts[0]["thoughtSignature"] = self.sign(body["contents"])
        parts = [
            {"text": "A thought.", "thought": True},
            *([{"text": text}] if text else []),
            *parts,
        ]
        finish = {"cut_off": "MAX_TOKENS", "declined": "SAFETY", None: "STOP"}.get(stop, stop)
        return {
            "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": finish}],
            "modelVersion": "gemini-3.8-flash",
            "usageMetadata": {
                "promptTokenCount": 3000, "cachedContentTokenCount": 2000,
                "candidatesTokenCount": 50, "thoughtsTokenCount": 150, "totalTokenCount": 3200,
            },
        }  # fmt: skip


PATHS = {
    "chat/completions": Chat,
    "responses": Responses,
    "messages": Messages,
    "generateContent": Gemini,
}
