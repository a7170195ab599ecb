"""A project in which each kind of change happens from build A to build B."""

from harness import A, B, receipt, row, settings, tree

KERNELS = ["broken", "fixed", "silenced", "slower", "faster", "steady", "arrived", "hopeless"]


def two_builds(folder="tree"):
    declared = settings(hosts=["h"], kernels=KERNELS).replace('"slower": {}', '"slower": {"tags": ["norm"]}')
    before = [row("broken"), row("fixed", cos=0.5), row("silenced", cos=0.5), row("slower"), row("faster"),
              row("steady"), row("hopeless", cos=0.5)]
    after = [row("broken", cos=0.5), row("fixed"), row("slower", time=1.15), row("faster", time=0.5),
             row("steady", time=1.05), row("arrived"), row("hopeless", cos=0.5)]
    return tree(folder, declared, a=receipt(*before, sha=A), b=receipt(*after, sha=B))
