"""Lists the built-ins in Clang's opencl-c.h, as C++ strings: "name;result;parameter;..."."""

import re
import subprocess
import sys
from pathlib import Path

DECLARATION = re.compile(r"-FunctionDecl .*? (\w+) '([^'(]+) \(([^']*?)\)[^']*'")
VALUE_SPACE = re.compile(r"^__private (?!.*\*)|__private$")
ELSEWHERE = re.compile(r"image|printf|__builtin")


def declarations(clang, language_header):
    features = re.findall(r'"((?:cl_|__opencl_c_)\w+)"', Path(language_header).read_text())
    switches = ",".join(["-all", *(f"+{name}" for name in features)])
    command = [clang, "-target", "spir64", "-cl-std=CL3.0", "-cl-no-stdinc", "-w", "-fsyntax-only"]
    command += ["-Xclang", f"-cl-ext={switches}", "-Xclang", "-ast-dump", "-x", "cl", "-"]
    command += [f"-D{name}=1" for name in features]
    source = "#include <opencl-c.h>"
    tree = subprocess.run(command, input=source, text=True, capture_output=True, check=True).stdout
    return DECLARATION.findall(tree)


def main(clang, language_header, output):
    with Path(output).open("w") as table:
        for name, result, parameters in declarations(clang, language_header):
            if not ELSEWHERE.search(name):
                types = [VALUE_SPACE.sub("", text) for text in parameters.split(", ")]
                fields = [name, result, *(text for text in types if text != "void")]
                table.write(f'"{";".join(fields)}",\n')


if __name__ == "__main__":
    main(*sys.argv[1:])
