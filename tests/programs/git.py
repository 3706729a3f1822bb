"""git commits, merges, packs and clones, and comes to the same object names."""

import sandbox
import unconfined

sandbox.require_real_processor()

SCRIPT = """
export GIT_CONFIG_NOSYSTEM=1 GIT_AUTHOR_DATE='1000000000 +0000' GIT_COMMITTER_DATE='1000000000 +0000'
git init -q -b main first
cd first
git config user.name Name
git config user.email name@example.invalid
seq 1000 >numbers
ln -s numbers link
git add .
git commit -qm one
git checkout -qb side
sed -i 1d numbers
git commit -qam two
git checkout -q main
git mv numbers moved
git commit -qm three
git merge -q -m merge side
git gc -q
git clone -q --no-local . ../second
cd ../second
git fsck --strict
git log --format='%H %s' --topo-order
git grep -cP '^\\d{3}$'
"""


class Git(unconfined.SameAsNative):
    def test_history_survives_a_clone(self):
        sandbox.require_program("git")
        self.expect_same(["sh", "-ec", SCRIPT], " one\nmoved:900\n")
