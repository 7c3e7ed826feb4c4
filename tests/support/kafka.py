"""Real Apache Kafka brokers on loopback. `python -m tests.support.kafka` fetches the jars ahead of time."""

import shutil
import subprocess
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
from filelock import FileLock

from reticent.schemas.deployment import Kafka
from tests.support.ports import free_port

POM = Path(__file__).with_name("kafka.pom.xml")
JARS = Path(__file__).parents[2] / ".cache" / "kafka-4.1.1"
USER, PASSWORD = "reticent", "a-test-password"

# One node, quick to start, rebalance and compact.
PROPERTIES = """
process.roles=broker,controller
node.id={node}
log.dirs={folder}/data
listeners=PLAINTEXT://127.0.0.1:{plain},SASL_SSL://127.0.0.1:{secure},CONTROLLER://127.0.0.1:{controller}
advertised.listeners=PLAINTEXT://127.0.0.1:{plain},SASL_SSL://127.0.0.1:{secure}
controller.listener.names=CONTROLLER
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
controller.quorum.voters={voters}
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=2
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=2
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=500
group.coordinator.append.linger.ms=1
broker.session.timeout.ms=6000
broker.heartbeat.interval.ms=1000
log.cleaner.backoff.ms=500
log.cleaner.dedupe.buffer.size=16777216
log.index.size.max.bytes=1048576
log.message.timestamp.after.max.ms=9223372036854775807
num.network.threads=2
num.io.threads=2
background.threads=2
ssl.keystore.type=PEM
ssl.keystore.location={folder}/broker.pem
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512
listener.name.sasl_ssl.plain.sasl.jaas.config={login}.plain.PlainLoginModule required user_{user}="{password}";
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config={login}.scram.ScramLoginModule required;
"""
# It replaces the lines above that have the same names. Kafka notices a silent broker as slowly as it does by default.
REPLICATED = """
offsets.topic.replication.factor=3
offsets.topic.num.partitions=6
transaction.state.log.replication.factor=3
transaction.state.log.min.isr=2
transaction.state.log.num.partitions=6
broker.session.timeout.ms=9000
broker.heartbeat.interval.ms=2000
"""


def install():
    JARS.parent.mkdir(exist_ok=True)
    with FileLock(JARS.parent / "kafka.lock"):
        if JARS.exists():
            return
        if not (shutil.which("java") and shutil.which("mvn")):
            raise RuntimeError("the Kafka tests need Java 17 or later and Maven: apt install default-jre maven")
        partial = JARS.with_name("kafka-partial")
        goal = ["dependency:copy-dependencies", f"-DoutputDirectory={partial}"]
        subprocess.run(["mvn", "--quiet", "--batch-mode", "--file", POM, *goal], check=True)
        partial.rename(JARS)


class Broker:
    """Listens in plain text at `address`, and with TLS and SASL at `secure_address`."""

    def __init__(self, folder, heap="512m", node=1, controllers=None):
        """In a cluster, `controllers` has the controller port of each node."""
        install()
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.node, self.port, secure = node, free_port(), free_port()
        controllers = controllers or {node: free_port()}
        self.address, self.secure_address = f"127.0.0.1:{self.port}", f"127.0.0.1:{secure}"
        self.certificate = self.folder / "certificate.pem"
        self.process = None
        self._java = ["java", f"-Xmx{heap}", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", f"{JARS}/*"]
        self._properties = self.folder / "server.properties"
        self._output = self.folder / "broker.log"
        ports = {"plain": self.port, "secure": secure, "controller": controllers[node], "node": node}
        ports["voters"] = ",".join(f"{number}@127.0.0.1:{port}" for number, port in controllers.items())
        login = {"login": "org.apache.kafka.common.security", "user": USER, "password": PASSWORD}
        properties = PROPERTIES + (REPLICATED if len(controllers) > 1 else "")
        self._properties.write_text(properties.format(folder=self.folder, **ports, **login))
        self._certify()
        scram = f"SCRAM-SHA-512=[name={USER},password={PASSWORD}]"
        storage = ["kafka.tools.StorageTool", "format", "-t", "reticent-tests-cluster", "--add-scram", scram]
        subprocess.run([*self._java, *storage, "-c", self._properties], check=True, capture_output=True)

    def _certify(self):
        key = self.folder / "key.pem"
        request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
        subprocess.run([*request.split(), "-keyout", key, "-out", self.certificate], check=True, capture_output=True)
        (self.folder / "broker.pem").write_text(key.read_text() + self.certificate.read_text())

    def start(self):
        with self._output.open("w") as output:
            command = [*self._java, "kafka.Kafka", self._properties]
            self.process = subprocess.Popen(command, stdout=output, stderr=output, cwd=self.folder)
        deadline = time.monotonic() + 180
        while "Kafka Server started" not in self._output.read_text():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(f"the broker did not start:\n{self._output.read_text()[-3000:]}")
            time.sleep(0.2)
        return self

    def stop(self):
        """As kill -9."""
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.stop()
        self.start()

    def settings(self, **changes):
        """For a deployment of its own on this broker."""
        fields = {"brokers": (self.address,), "prefix": f"test-{uuid.uuid4().hex[:8]}", "partitions": 2}
        return Kafka(**fields | changes)

    __enter__ = start

    def __exit__(self, *_):
        self.stop()


class ThreeBrokers(ExitStack):
    """Each is a controller too, so the cluster works with any one of them away."""

    def __init__(self, folder):
        super().__init__()
        controllers = {node: free_port() for node in (1, 2, 3)}
        self.brokers = [Broker(folder / str(node), "384m", node, controllers) for node in controllers]

    def __enter__(self):
        with ExitStack() as stack, ThreadPoolExecutor() as pool:  # none is up before a majority is
            stack.callback(lambda: [broker.stop() for broker in self.brokers if broker.process])
            list(pool.map(Broker.start, self.brokers))
            self.push(stack.pop_all())
        return self

    def settings(self):
        return self.brokers[0].settings(brokers=tuple(broker.address for broker in self.brokers))


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    with Broker(tmp_path_factory.mktemp("kafka")) as running:
        yield running


if __name__ == "__main__":
    install()
