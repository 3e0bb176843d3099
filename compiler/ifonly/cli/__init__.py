"""The command line. It only calls the library."""

from ifonly.cli.app import main as main
