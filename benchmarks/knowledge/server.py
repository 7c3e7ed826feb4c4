"""Serves the training's MiniLM as /v1/embeddings on loopback: python -m benchmarks.knowledge.server PORT"""

import sys

from aiohttp import web

from training.meaning.teacher import Teacher

CHARS = 500  # the model was trained on texts of up to 128 tokens


async def embeddings(request):
    vectors = teacher.embed([text[:CHARS] for text in (await request.json())["input"]])
    return web.json_response({"data": [{"index": n, "embedding": row.tolist()} for n, row in enumerate(vectors)]})


if __name__ == "__main__":
    teacher, app = Teacher(), web.Application()
    app.router.add_post("/v1/embeddings", embeddings)
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]))
