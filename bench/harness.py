"""Timing, peak memory and tables."""

import ctypes
import platform
import re
import time
from pathlib import Path

import numpy as np

import hyperpart as hp

PAUSE = 0.15  # lets the other side's thread pool stop spinning


def hardware():
    info, cpu = hp.build_info(), Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", cpu.read_text()) if cpu.exists() else []
    name = names[0] if names else platform.machine()
    return f"{name}, {info['threads']} threads, {info['instruction_set']}, {info['compiler']}"


def race(contenders, rounds=5):
    """Run the functions in turn, `rounds` times. Return their seconds and their last results."""
    seconds, results = {name: [] for name in contenders}, {}
    for _ in range(rounds):
        for name, function in contenders.items():
            results.pop(name, None)
            time.sleep(PAUSE)
            start = time.perf_counter()
            results[name] = function()
            seconds[name].append(time.perf_counter() - start)
    return {name: np.array(values) for name, values in seconds.items()}, results


def ratio(theirs, ours):
    each = theirs / ours
    return f"{np.median(each):.1f}× ({each.min():.1f} to {each.max():.1f})"


def duration(seconds):
    return f"{np.median(seconds):.3g} s"


def peak_bytes(function):
    """Return how far the call raises resident memory; NaN outside Linux."""
    if platform.system() != "Linux":
        return np.nan

    def status(field):
        return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])

    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = status("VmRSS")
    function()
    return status("VmHWM") - before


def header(*columns):
    print()
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
