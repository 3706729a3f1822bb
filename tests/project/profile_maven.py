"""The shipped profile maven fetches into its own cache. The slow suite has a whole build."""

import workshop

PARENT = "<groupId>example</groupId><artifactId>parent</artifactId><version>1</version>"
POM = "<project><modelVersion>4.0.0</modelVersion>{}</project>"


class Maven(workshop.Case):
    PROFILE = "maven"

    def test_a_parent_is_fetched(self):
        self.use("mvn")
        workshop.write(
            self.served, {"example/parent/1/parent-1.pom": POM.format(f"{PARENT}<packaging>pom</packaging>")}
        )
        pom = POM.format(f"<parent>{PARENT}</parent><artifactId>app</artifactId>")
        workshop.write(self.project, {"pom.xml": pom, "settings.xml": workshop.maven_settings(self.url)})
        self.job("mvn", "-B", "-s", "settings.xml", "validate")
        (fetched,) = self.home.rglob("parent-1.pom")
        self.assertTrue(fetched.is_relative_to(self.home / ".cache/lzbox"))
        self.assert_contained(self.probe)
