package service

// Serving returns nil while the process is of use to callers, and the reason otherwise. Unlike [Service.Ready] it
// passes a process that refuses joins for want of room: leaves and consumers must still reach one when all are full.
func (s *Service) Serving() error {
	s.mu.Lock()
	hasRole := s.role == Leader || s.role == Standby
	s.mu.Unlock()
	if s.nc.IsConnected() && (hasRole || s.options.Admit() != nil) {
		return s.options.Store.Replicated()
	}
	return s.Ready()
}
