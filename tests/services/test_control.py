import subprocess
import sys

JOB = """
import time
from services.control import BackgroundJob, check_stop

def work():
    try:
        while True:
            time.sleep(0.05)
            check_stop()
    finally:
        print("ended")

BackgroundJob("endless", work).start()
"""


def test_a_background_job_is_stopped_before_python_ends():
    done = subprocess.run([sys.executable, "-c", JOB], capture_output=True, text=True, check=True)
    assert done.stdout == "ended\n"
