"""The memory of ten windows that use git, Kubernetes and search, and the processor time of an idle daemon."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import fixtures
import server

TARGET = Path(__file__).resolve().parents[2] / "target"
WINDOWS = 10
IDLE_SECONDS = 30
IDLE_PERCENT = 0.5


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def cluster(folder: Path) -> Iterator[Path]:
    """A real API server on loopback, with one pod. Yields its kubeconfig."""
    programs, (store, peer, port) = TARGET / "kubernetes/bin", (free_port() for _ in range(3))
    subprocess.run(["openssl", "genrsa", "-out", folder / "key", "2048"], capture_output=True, check=True)
    (folder / "tokens").write_text("bench,admin,1,system:masters\n")
    etcd = (
        f"etcd --unsafe-no-fsync --listen-client-urls=http://127.0.0.1:{store} "
        f"--advertise-client-urls=http://127.0.0.1:{store} --listen-peer-urls=http://127.0.0.1:{peer}"
    )
    api = (
        f"kube-apiserver --etcd-servers=http://127.0.0.1:{store} --secure-port={port} "
        "--bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none "
        "--cert-dir=. --token-auth-file=tokens "
        "--disable-admission-plugins=ServiceAccount --service-account-key-file=key "
        "--service-account-signing-key-file=key --service-account-issuer=bench"
    )
    kubeconfig = {
        "current-context": "c",
        "clusters": [
            {
                "name": "c",
                "cluster": {"server": f"https://127.0.0.1:{port}", "insecure-skip-tls-verify": True},
            }
        ],
        "users": [{"name": "u", "user": {"token": "bench"}}],
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
    }
    (folder / "config").write_text(json.dumps(kubeconfig))
    with ExitStack() as running:
        for command in [etcd, api]:
            process = subprocess.Popen(
                command.split(), cwd=folder, env={"PATH": str(programs)}, stderr=subprocess.DEVNULL
            )
            running.enter_context(process)
            running.callback(process.kill)
        run = f"kubectl --kubeconfig={folder}/config run web --image=web".split()
        deadline = time.monotonic() + 90
        while subprocess.run(
            run, env={"PATH": str(programs), "HOME": str(folder)}, capture_output=True, check=False
        ).returncode:
            assert time.monotonic() < deadline, "the API server did not start"
            time.sleep(0.5)
        yield folder / "config"


def mebibytes(processes: list[int]) -> float:
    return sum(map(kibibytes, processes)) / 1024


def kibibytes(pid: int) -> int:
    """Proportional set size, in which a shared page counts once over all its users."""
    try:
        key, text = "Pss:", Path(f"/proc/{pid}/smaps_rollup").read_text()
    except PermissionError:
        # Only root may look into a confined server's supervisor. Its resident size is never smaller.
        key, text = "VmRSS:", Path(f"/proc/{pid}/status").read_text()
    return sum(int(line.split()[1]) for line in text.splitlines() if line.startswith(key))


def processor_ms(processes: list[int]) -> float:
    # utime and stime, which include the threads that have ended.
    fields = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in processes)
    return sum(int(each[11]) + int(each[12]) for each in fields) * 1000 / os.sysconf("SC_CLK_TCK")


def bench(toolbay: Path, home: Path) -> bool:
    (home / ".kube").mkdir(parents=True)
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "TOOLBAY_HOME": str(home / "toolbay"),
        "TOOLBAY_ASSETS": str(TARGET / "assets"),
    }
    repos = [fixtures.repository(home / f"repo{number}", 50, 100, environment) for number in range(WINDOWS)]
    # The program itself, without the Node.js launcher that npx would add.
    [k8s_peer] = (TARGET / "bench/node_modules").glob("kubernetes-mcp-server-*/bin/*")
    with cluster(home / ".kube") as kubeconfig:
        with ExitStack() as running:
            peers = []
            for repo in repos:
                git = running.enter_context(
                    server.start(
                        [Path(sys.executable).parent / "mcp-server-git", "--repository", repo], environment
                    )
                )
                k8s = running.enter_context(server.start([k8s_peer, "--kubeconfig", kubeconfig], environment))
                git.time_call("git_status", {"repo_path": str(repo)}, "untracked.txt")
                git.time_call("git_log", {"repo_path": str(repo)}, "Change ")
                k8s.time_call("pods_list_in_namespace", {"namespace": "default"}, "web")
                peers += [git.pid, k8s.pid]
            theirs = mebibytes(peers)

        for command in ["cluster add c", "doctor", "daemon stop"]:
            # As on any day but the first: the plugins are compiled.
            subprocess.run(
                [toolbay, *command.split()], env=environment, cwd=home, capture_output=True, check=True
            )
        with ExitStack() as running:
            running.callback(server.stop_daemon, toolbay, environment)
            windows = [
                running.enter_context(server.start([toolbay, "serve", "--workspace", repo], environment))
                for repo in repos
            ]
            for window, repo in zip(windows, repos, strict=True):
                window.time_call("session_start", {"agent": "devops"}, "devops")
                server.index(toolbay, repo, environment)
                window.time_call("git_status", {}, "untracked.txt")
                window.time_call("git_log", {}, "Change ")
                window.time_call("kubectl_get_pods", {"namespace": "default"}, "web")
                assert window.search("line of a file")[0]["items"][0]["semantic"] > 0
            status = subprocess.run(
                [toolbay, "daemon", "status", "--json"], env=environment, capture_output=True, check=True
            )
            ours = [json.loads(status.stdout)["pid"], *(window.pid for window in windows)]
            print(f"\nRight after the last index, the ten windows take {mebibytes(ours):.0f} MiB.")
            time.sleep(15)
            met = server.report(
                "ten windows, in MiB", mebibytes(ours), "ten git and ten Kubernetes servers", theirs, 0.15
            )
            before = processor_ms(ours)
            time.sleep(IDLE_SECONDS)
            percent = (processor_ms(ours) - before) / IDLE_SECONDS / 10
            print(f"Idle, the daemon and its ten windows use {percent:.2f}% of one core.")
    return met and percent <= IDLE_PERCENT
