"""Deployment settings: addresses, paths and capacities. They never enter the log. Secrets are not settings at all."""

from typing import Annotated, Any, Literal

from msgspec import Meta, field

from reticent.schemas.fields import Unit
from reticent.schemas.settings import Count, Seconds, Section, about

CONSOLE_PORT = 8470  # in a new settings file, and for `reticent console`

Port = Annotated[int, Meta(ge=0, le=65_535)]
Positive = Annotated[int, Meta(ge=1, le=100_000)]
Money = Annotated[float, Meta(ge=0, le=10**6)]


class Price(Section, frozen=True):
    input: Money = 0  # for a million tokens, like the next two
    cached_input: Money | None = None  # None means the same as `input`
    output: Money = 0
    call: Money = 0  # for each call, as pictures are priced


class Llm(Section, frozen=True):
    base_url: Annotated[str, about("Any OpenAI-compatible server. The key is RETICENT_LLM_API_KEY.")] = ""
    model: Annotated[str, about("The model that writes replies.")] = ""
    fallback_model: Annotated[str, about("Tried when the first model fails.")] = ""
    vision_model: Annotated[str, about("The model for prompts with an image. Empty means that none is passed.")] = ""
    image_model: Annotated[str, about("The model that draws pictures.")] = ""
    writer: Annotated[str, about("Your own reply writer, as module:Class or an entry point's name.")] = ""
    max_tokens: Annotated[
        int, Meta(ge=0, le=100_000), about("The longest reply, reasoning included. 0 means 1,024, or 8,192 if needed.")
    ] = 0
    temperature: Annotated[
        Annotated[float, Meta(ge=0, le=2)] | None, Meta(description="If not set, the server chooses.", examples=[0.7])
    ] = None
    reasoning_effort: Annotated[str, about("none, low, medium or high. If empty, the server chooses.")] = ""
    extra_body: Annotated[dict[str, Any], about("More fields for each chat request, such as { top_p = 0.9 }.")] = {}
    headers: Annotated[dict[str, str], about('More headers. Take a secret from the environment: "${NAME}".')] = {}
    prices: Annotated[
        dict[str, Price], about('By model, for a million tokens: { "gpt-5-mini" = { input = 0.25, output = 2 } }.')
    ] = {}
    timeout_seconds: Annotated[Seconds, about("How long one call may take.")] = 60
    image_timeout_seconds: Annotated[Seconds, about("How long drawing a picture may take.")] = 300
    attempts: Annotated[int, Meta(ge=1, le=10), about("Calls to one model before it counts as failed.")] = 3
    concurrency: Annotated[Positive, about("Calls at once from one process.")] = 16
    calls_per_hour: Annotated[Count, about("The whole deployment's budget; 0 means no limit.")] = 0
    tokens_per_hour: Annotated[Count, about("The whole deployment's budget; 0 means no limit.")] = 0


class Audio(Section, frozen=True):
    model: Annotated[str, about("The model that transcribes voice notes, such as whisper-1. Empty turns that off.")] = (
        ""
    )
    base_url: Annotated[str, about("Its server, if not the LLM's. The key is then RETICENT_AUDIO_API_KEY.")] = ""
    timeout_seconds: Annotated[Seconds, about("How long one transcription may take.")] = 60


class Aspects(Section, frozen=True):
    model: Annotated[str, about("The model that reads who thinks what. Empty means llm.model.")] = ""
    alpha: Annotated[
        Unit, about("Below this reward, the main agent reflects. 0 is never; the full method has 0.5.")
    ] = 0.0
    calls_per_hour: Annotated[Count, about("The whole deployment's budget for insights.")] = 600


class Knowledge(Section, frozen=True):
    path: Annotated[str, about("A folder of Markdown, text, HTML and PDF files to answer from.")] = ""
    chats: Annotated[dict[str, str], about("Folders by chat id, as knowledge.path under [chats.ID] sets them.")] = {}
    passages: Annotated[int, Meta(ge=1, le=20), about("How many of the best passages a prompt gets.")] = 3
    embedding_model: Annotated[str, about("Searches by meaning too. Empty means by words alone.")] = ""
    embedding_url: Annotated[str, about("Its server, if not the LLM's. Its key is RETICENT_EMBEDDING_API_KEY.")] = ""


class Mcp(Section, frozen=True):
    command: tuple[str, ...] = ()  # the program and its arguments, for a server that speaks over stdio
    url: str = ""  # for one that speaks Streamable HTTP
    tools: tuple[str, ...] = ()  # the only ones that are offered
    read_only: tuple[str, ...] | bool = ()  # those of them that change nothing, or true for all
    env: dict[str, str] = {}
    headers: dict[str, str] = {}
    timeout_seconds: Annotated[float, Meta(gt=0, le=3600)] = 20


class Telegram(Section, frozen=True):
    api_url: Annotated[str, about("The Bot API server. The token is RETICENT_TELEGRAM_TOKEN.")] = (
        "https://api.telegram.org"
    )
    files_path: Annotated[str, about("The folder (--dir) of a self-hosted server, which serves no files itself.")] = ""
    messages_per_second: Annotated[Positive, about("The bot's overall limit, which Telegram sets.")] = 30
    webhook_url: Annotated[str, about("The public HTTPS address for updates. Empty means long polling.")] = ""
    webhook_host: Annotated[str, about("The address that the webhook binds, behind your TLS proxy.")] = "127.0.0.1"
    webhook_port: Annotated[Port, about("Its port.")] = 8081


class Matrix(Section, frozen=True):
    homeserver: Annotated[str, about("The homeserver's URL. The access token is RETICENT_MATRIX_TOKEN.")] = ""
    user: Annotated[str, about("The bot's user, to sign in with RETICENT_MATRIX_PASSWORD in place of a token.")] = ""
    accept_invites: Annotated[bool, about("Join the rooms that the bot is invited to.")] = True


class Kafka(Section, frozen=True):
    brokers: Annotated[tuple[str, ...], about("host:port of each broker. None means embedded.")] = ()
    prefix: Annotated[str, Meta(pattern=r"^[\w.-]{1,200}$"), about("The start of every topic's name.")] = "reticent"
    partitions: Annotated[Positive, about("Partitions of each topic, and so the most workers of one role.")] = 8
    replicas: Annotated[int, Meta(ge=0, le=9), about("Copies of each new topic; 0 means up to three.")] = 0
    keep_days: Annotated[
        float, Meta(ge=0, le=36_500), about("The topics keep at least this much history; 0 keeps all.")
    ] = 0
    session_seconds: Annotated[float, Meta(ge=3, le=30), about("A worker silent for so long is replaced.")] = 10
    tls: Annotated[bool, about("Encrypt the connections to the brokers.")] = False
    ca_file: Annotated[str, about("The PEM file of the brokers' authority. Empty means the system's.")] = ""
    cert_file: Annotated[str, about("A PEM file with this client's certificate and key, for mutual TLS.")] = ""
    sasl: Annotated[
        Literal["", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"],
        about("PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512. The password is RETICENT_KAFKA_PASSWORD."),
    ] = ""
    username: Annotated[str, about("The SASL user.")] = ""


class Storage(Section, frozen=True):
    path: Annotated[str, about("The embedded store's folder.")] = "reticent-data"
    keep_days: Annotated[
        float, Meta(ge=0, le=36_500), about("The embedded store keeps at least this much history; 0 keeps all.")
    ] = 0


class Archive(Section, frozen=True):
    enabled: Annotated[bool, about("Without it, a prompt has only the last 24 lines, and no file is read.")] = True
    max_megabytes: Annotated[Positive, about("Its size for one partition. Past it, the oldest messages go.")] = 512
    backfill: Annotated[bool, about("Also take in the part of the log that is older than the archive itself.")] = False


class Models(Section, frozen=True):
    path: Annotated[str, about("A folder of adapted weights from `reticent train`.")] = ""


class Http(Section, frozen=True):
    port: Annotated[Port, about("Serve the HTTP API here; 0 turns it off.")] = 0
    host: Annotated[str, about("Any address but loopback needs RETICENT_HTTP_TOKEN.")] = "127.0.0.1"
    timeout_seconds: Annotated[Seconds, about("How long a request waits for its decisions before a 503.")] = 10
    events_per_second: Annotated[Positive, about("Events and other requests that one process accepts.")] = 5000


class Console(Section, frozen=True):
    port: Annotated[Port, about("Serve the console here; 0 turns it off.")] = 0
    host: Annotated[str, about("Any address but loopback needs RETICENT_CONSOLE_TOKEN.")] = "127.0.0.1"
    hosts: Annotated[tuple[str, ...], about("Other names that it is opened under, as through a proxy.")] = ()
    prompts: Annotated[bool, about("Log each reply's whole prompt and tool calls, so that it can show them.")] = True


class Metrics(Section, frozen=True):
    port: Annotated[Port, about("Serve /metrics and the health routes here; 0 turns it off.")] = 9464
    host: Annotated[str, about("The address to bind.")] = "127.0.0.1"


class Logging(Section, frozen=True):
    format: Annotated[Literal["text", "json"], about("text or json.")] = "text"
    level: Annotated[Literal["debug", "info", "warning", "error"], about("debug, info, warning or error.")] = "info"


class Deployment(Section, frozen=True):
    llm: Llm = Llm()
    audio: Audio = Audio()
    aspects: Aspects = Aspects()
    connectors: Annotated[
        dict[str, dict[str, Any]], about("Connectors from other packages, each as a table [connectors.NAME].")
    ] = {}
    mcp: Annotated[dict[str, Mcp], about("MCP servers, each as a table [mcp.NAME].")] = {}
    knowledge: Knowledge = field(default_factory=Knowledge)
    telegram: Telegram = Telegram()
    matrix: Matrix = Matrix()
    kafka: Kafka = Kafka()
    storage: Storage = Storage()
    archive: Archive = Archive()
    models: Models = Models()
    http: Http = Http()
    console: Console = Console()
    metrics: Metrics = Metrics()
    logging: Logging = Logging()
