"""A real llama-server on loopback, serving SmolLM2-135M."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import gguf
import numpy as np
from huggingface_hub import hf_hub_download

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEMPLATE = Path(__file__).with_name("tools_template.jinja")


def read_weights(path):
    """The tensors of a bfloat16 safetensors file, as float32. NumPy has no bfloat16 of its own."""
    data = Path(path).read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    for name, tensor in json.loads(data[8:start]).items():
        if name != "__metadata__":
            assert tensor["dtype"] == "BF16"
            first, last = (start + offset for offset in tensor["data_offsets"])
            halves = np.frombuffer(data[first:last], np.uint16).astype(np.uint32)
            yield name, (halves << 16).view(np.float32).reshape(tensor["shape"])


def convert(path):
    config, tokenizer = (
        json.loads(Path(hf_hub_download(REPOSITORY, name)).read_text())
        for name in ("config.json", "tokenizer.json")
    )
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    vocabulary = tokenizer["model"]["vocab"]
    special = {token["id"] for token in tokenizer["added_tokens"]}
    kinds = {True: gguf.TokenType.CONTROL, False: gguf.TokenType.NORMAL}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    writer.add_token_types([kinds[number in special] for number in range(len(vocabulary))])
    writer.add_token_merges(
        [m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in read_weights(hf_hub_download(REPOSITORY, "model.safetensors")):
        if count := heads.get(name.split(".")[-2]):
            # transformers rotates a head's two halves; llama.cpp rotates neighbouring rows.
            halves = weights.reshape(count, 2, -1, weights.shape[1])
            weights = halves.transpose(0, 2, 1, 3).reshape(weights.shape)
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@contextmanager
def serving(program, folder):
    convert(folder / "model.gguf")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    arguments = [
        program, "--model", folder / "model.gguf", "--alias", "smollm2", "--offline", "--jinja",
        "--chat-template-file", TEMPLATE, "--host", "127.0.0.1", "--port", str(port),
        "--ctx-size", "8192", "--parallel", "1", "--temp", "0", "--threads", "2",
        "--poll", "0",  # threads that spin take many times as long beside other tests
        # Half precision is slow in builds for plain CPUs.
        "--flash-attn", "off", "--cache-type-k", "f32", "--cache-type-v", "f32",
    ]  # fmt: skip
    with (folder / "server.log").open("w") as log:
        process = subprocess.Popen(arguments, stdout=log, stderr=log)
    try:
        for _ in range(600):
            assert process.poll() is None, (folder / "server.log").read_text()
            with suppress(OSError), build_opener(ProxyHandler({})).open(f"{url}/health"):
                break
            time.sleep(0.2)
        yield url
    finally:
        process.kill()
        process.wait()
        (folder / "model.gguf").unlink()
