"""The shipped profile go: a build with a dependency, and a generator."""

import json

import workshop

MODULE = "modules.test/greeting"


class Go(workshop.Case):
    PROFILE = "go"

    def test_build(self):
        self.use("go")
        self.environment |= {"GOPROXY": self.url, "GOSUMDB": "off", "GOFLAGS": "-modcacherw"}
        self.environment["GOROOT"] = self.natively("go", "env", "GOROOT").strip()
        files = {"go.mod": f"module {MODULE}\n", "word.go": 'package greeting\nconst Word = "hello"\n', ".env": ""}
        archive = workshop.zipped({f"{MODULE}@v1.0.0/{name}": text for name, text in files.items()})
        release = {
            "v1.0.0.zip": archive,
            "v1.0.0.mod": files["go.mod"],
            "v1.0.0.info": json.dumps({"Version": "v1.0.0"}),
        }
        workshop.write(self.served / MODULE / "@v", {**release, "list": "v1.0.0\n"})
        # A command would first need Go's runtime compiled into the new cache; the slow suite builds one.
        source = f'package app\n//go:generate ./probe\nimport "{MODULE}"\nconst Word = greeting.Word\n'
        workshop.write(self.project, {"go.mod": "module app\ngo 1.19\n", "app.go": source})

        self.job("go", "mod", "tidy")
        self.job("go", "build")
        self.assert_contained("go", "generate")

    def test_the_profile_build_serves_for_a_module_without_dependencies(self):
        self.use("go")
        self.PROFILE = "build"
        workshop.write(self.project, {"go.mod": "module app\ngo 1.19\n", "app.go": "package app\n"})
        self.assertEqual(self.job("--exec", self.natively("go", "env", "GOROOT").strip(), "go", "build"), "")
