"""A real Whisper model behind `transformers serve` on loopback, and a Piper voice to speak to it."""

import os
import subprocess
from tempfile import NamedTemporaryFile

from huggingface_hub import hf_hub_download, snapshot_download

from tests.support.deployed import fetch
from tests.support.llama import CACHE, conda_install
from tests.support.ports import free_port
from tests.support.waiting import wait_until

MODEL = "openai/whisper-base"
_VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
_PACKAGES = ("transformers[serving]", "librosa", "python-multipart", "piper-tts", "requests")
_BIN = CACHE / "whisper" / "bin"
_SPEAK = """import sys, numpy, piper, soundfile, soxr
voice, text, path = sys.argv[1:]
parts = list(piper.PiperVoice.load(voice).synthesize(text, piper.SynthesisConfig(noise_scale=0, noise_w_scale=0)))
sound = soxr.resample(numpy.concatenate([part.audio_float_array for part in parts]), parts[0].sample_rate, 16000)
soundfile.write(path, sound, 16000, format="OGG", subtype="OPUS")"""


class Whisper:
    def __init__(self):
        if not (_BIN / "piper").exists():  # conda-forge's CPU build of PyTorch is far smaller than PyPI's
            conda_install("pytorch", "whisper")
            subprocess.run([_BIN / "python", "-m", "pip", "install", "-q", *_PACKAGES], check=True)
        snapshot_download(MODEL, allow_patterns=["*.json", "*.txt", "*.safetensors"])
        self._voice, _ = (hf_hub_download("rhasspy/piper-voices", _VOICE + ending) for ending in ("", ".json"))
        self._port = free_port()
        self.base_url = f"http://127.0.0.1:{self._port}/v1"

    def __enter__(self):
        command = [_BIN / "transformers", "serve", "--host", "127.0.0.1", "--port", str(self._port)]
        self._server = subprocess.Popen(command, env=os.environ | {"OMP_NUM_THREADS": "1"})
        health = self.base_url.replace("/v1", "/health")
        wait_until(lambda: self._server.poll() is not None or fetch(health), 600)
        assert self._server.poll() is None
        return self

    def __exit__(self, *_):
        self._server.terminate()  # so that it also ends the process that holds the model
        self._server.wait()

    def speak(self, text):
        """As Ogg Opus, like the voice notes of all three platforms."""
        with NamedTemporaryFile() as file:
            subprocess.run([_BIN / "python", "-c", _SPEAK, self._voice, text, file.name], check=True)
            return file.read()
