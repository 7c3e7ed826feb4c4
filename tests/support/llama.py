"""A real llama.cpp server on loopback, with a SmolLM2 model: `with LlamaServer("135M") as llm: llm.base_url`.

`python -m tests.support.llama [SIZE]` installs both ahead of time, into .cache/.
"""

import json
import shutil
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

from filelock import FileLock

from tests.support.ports import free_port

CACHE = Path(__file__).parents[2] / ".cache" / "llama"
SIZES = ("135M", "360M", "1.7B")

_PRE_TOKENIZERS = {"llama": "smollm", "smollm3": "smaug-bpe", "granite": "dbrx"}
_LAYER_TENSORS = {
    "input_layernorm": "attn_norm",
    "self_attn.q_proj": "attn_q",
    "self_attn.k_proj": "attn_k",
    "self_attn.v_proj": "attn_v",
    "self_attn.o_proj": "attn_output",
    "post_attention_layernorm": "ffn_norm",
    "mlp.gate_proj": "ffn_gate",
    "mlp.up_proj": "ffn_up",
    "mlp.down_proj": "ffn_down",
    "shared_mlp.input_linear": "ffn_gate_and_up",
    "shared_mlp.output_linear": "ffn_down",
}


def conda_program(name, package, folder):
    """The program on the PATH, or else conda-forge's CPU build of it."""
    program = Path(shutil.which(name) or CACHE / folder / "bin" / name)
    with locked(folder):
        if not program.exists():
            conda_install(package, folder)
    return program


def conda_install(package, folder):
    installer = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    if installer is None:
        raise RuntimeError(f"the real-model tests need micromamba to install {package}")
    source = ["--override-channels", "-c", "conda-forge", f"{package}=*=cpu*"]
    subprocess.run([installer, "create", "-q", "-y", "-p", CACHE / folder, *source], check=True)


def server_program():
    return conda_program("llama-server", "llama.cpp", "env")


def model_file(size="135M"):
    return converted(f"HuggingFaceTB/SmolLM2-{size}-Instruct")


def converted(repository, quantization="Q8_0"):
    """A model of the Llama, SmolLM3 or Granite architecture from the Hugging Face Hub, as a GGUF file."""
    model = repository.partition("/")[2]
    path = CACHE / f"{model}-{quantization}.gguf"
    with locked(model):
        if not path.exists():
            from huggingface_hub import snapshot_download

            names = ["config.json", "tokenizer.json", "tokenizer_config.json", "model*.safetensors"]
            folder = Path(snapshot_download(repository, allow_patterns=names, local_dir=CACHE / model))
            described = (json.loads((folder / name).read_bytes()) for name in names[:3])
            _convert(*described, sorted(folder.glob(names[3])), quantization, path.with_suffix(".partial"))
            path.with_suffix(".partial").rename(path)
            shutil.rmtree(folder)
    return path


def locked(name):
    CACHE.mkdir(parents=True, exist_ok=True)
    return FileLock(CACHE / f"{name}.lock")


def _convert(config, tokenizer, tokenizer_config, weights, quantization, path):
    """conda-forge's build has no converter, and these architectures need little."""
    import gguf

    architecture = "granite" if "logits_scaling" in config else config["model_type"]
    writer = gguf.GGUFWriter(path, architecture)
    if architecture == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    vocabulary = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    kinds = {True: gguf.TokenType.CONTROL, False: gguf.TokenType.USER_DEFINED}
    added = {token["content"]: kinds[token["special"]] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_PRE_TOKENIZERS[architecture])
    writer.add_token_list(tokens)
    writer.add_token_types([added.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    if template := tokenizer_config.get("chat_template"):
        writer.add_chat_template(template)

    for name, tensor in _tensors(weights, config):
        if tensor.ndim == 1:
            writer.add_tensor(name, tensor)
        else:
            # The embeddings are the output layer too, which suffers most from rounding.
            kind = gguf.GGMLQuantizationType["Q8_0" if name == "token_embd.weight" else quantization]
            writer.add_tensor(name, gguf.quantize(tensor, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _tensors(weights, config):
    import numpy as np
    from safetensors import deserialize

    names = {"model.embed_tokens.weight": "token_embd.weight", "model.norm.weight": "output_norm.weight"}
    for layer in range(config["num_hidden_layers"]):
        names |= {f"model.layers.{layer}.{a}.weight": f"blk.{layer}.{b}.weight" for a, b in _LAYER_TENSORS.items()}
    rotated_heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, stored in (entry for file in weights for entry in deserialize(file.read_bytes())):
        assert stored["dtype"] == "BF16", stored["dtype"]
        # A bfloat16 is the upper half of a float32.
        tensor = (np.frombuffer(stored["data"], np.uint16).astype(np.uint32) << 16).view(np.float32)
        # llama.cpp rotates neighbouring rows of a head, where the checkpoint pairs its two halves.
        if heads := rotated_heads.get(name.split(".")[-2]):
            tensor = tensor.reshape(heads, 2, -1, stored["shape"][1]).swapaxes(1, 2)
        tensor = tensor.reshape(stored["shape"])
        if "gate_and_up" in names[name]:
            halves = zip(("gate", "up"), np.split(tensor, 2), strict=True)
            yield from ((names[name].replace("gate_and_up", half), rows) for half, rows in halves)
        else:
            yield names[name], tensor


class LlamaServer:
    def __init__(self, size="135M", *, threads=1, context=4096, options=()):
        self.model = f"SmolLM2-{size}-Instruct"
        port = free_port()
        self.base_url = f"http://127.0.0.1:{port}/v1"
        flags = f"--host 127.0.0.1 --port {port} --threads {threads} --ctx-size {context} --parallel 1 --seed 1"
        self._command = [server_program(), "--model", model_file(size), "--alias", self.model, *flags.split(), *options]

    def __enter__(self):
        self._process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        deadline = time.monotonic() + 120
        while not self._is_ready():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.__exit__()
                raise RuntimeError(f"llama-server did not start; try: {' '.join(map(str, self._command))}")
            time.sleep(0.1)
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def _is_ready(self):
        try:
            urllib.request.urlopen(f"{self.base_url}/health", timeout=5).close()
        except OSError:
            return False
        return True


if __name__ == "__main__":
    server_program()
    for wanted in sys.argv[1:] or SIZES[:1]:
        model_file(wanted)
