"""A server with an OpenAI-style chat address, whose answers a test scripts."""

import json

from tests.support.site import Reply, Site


def completion(content, finish_reason="stop", **message):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content, **message},
    }
    return Reply(json.dumps({"object": "chat.completion", "choices": [choice]}), type="application/json")


def refusal(status, message, **headers):
    body = {"error": {"message": message, "type": "invalid_request_error", "param": None, "code": None}}
    return Reply(json.dumps(body), status, headers, "application/json")


class ScriptedModel(Site):
    """It wants the changes that hold `word`, and sums any up as `summary`, unless `script` gives another reply."""

    def __init__(self):
        super().__init__()
        self.word, self.summary = "refunded", "Something has changed."
        self.script = lambda request: None
        self.questions = []
        self.pages["/v1/chat/completions"] = self._answer

    def data(self):
        """The users' messages since the last call."""
        questions, self.questions = self.questions, []
        return [one["messages"][1]["content"] for one in questions]

    def _answer(self, request):
        self.questions.append(asked := json.loads(request.body))
        if reply := self.script(asked):
            return reply
        instructions, data = (message["content"] for message in asked["messages"])
        if '"summary"' in instructions:
            return completion(json.dumps({"summary": self.summary}))
        return completion(json.dumps({"reason": f"Looked for <b>{self.word}</b>.", "wanted": self.word in data}))
