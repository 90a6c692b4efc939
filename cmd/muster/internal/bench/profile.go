package bench

import (
	"errors"
	"os"
	"path/filepath"
	"runtime/pprof"
)

// profiled has the host profile itself during the work, if profiles are wanted.
func (r *rig) profiled(name string, work func() error) error {
	if r.ProfileDir == "" {
		return work()
	}
	if err := r.switchProfile(filepath.Join(r.ProfileDir, name+".pprof")); err != nil {
		return err
	}
	return errors.Join(work(), r.switchProfile(""))
}

func (r *rig) switchProfile(path string) error {
	var failure string
	if err := errors.Join(r.host.Encode(path), r.host.Decode(&failure)); err != nil || failure == "" {
		return err
	}
	return errors.New(failure)
}

// profileOnRequest profiles into each path that the parent sends, until the next, and answers with the
// text of any error. An empty path only stops. It returns when the parent closes the pipe, or dies.
func profileOnRequest(parent pipe) {
	for path := ""; parent.Decode(&path) == nil; {
		pprof.StopCPUProfile()
		var failure string
		if err := startProfile(path); err != nil {
			failure = err.Error()
		}
		_ = parent.Encode(failure) // if the parent has gone, the next read says so
	}
}

func startProfile(path string) error {
	if path == "" {
		return nil
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return pprof.StartCPUProfile(file)
}
